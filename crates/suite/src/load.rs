//! Follows paths, folders and includes, and builds the tasks of each file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pi_eval_core::file::{read_bytes, unreadable};
use pi_eval_core::text::suggest;
use pi_eval_core::{Diagnostic, LoadError, Severity, Template};

use crate::build::{self, Context};

use crate::document::{self, Document};
use crate::format::table::Headings;
use crate::format::{Classes, Contents, Format, Layout, plain_name};
use crate::limits::{MAX_DEPTH, MAX_FILES, MAX_TASKS};
use crate::node::{Entry, Node, value_of};
use crate::own_grader::OwnGrader;
use crate::pool::Pool;
use crate::records::Reading;
use crate::rows;
use crate::rows::layout::{ColumnChoice, rewrite_bfcl};
use crate::subset::Subset;
use crate::suite::Suite;
use crate::task::Task;
use crate::trees::Trees;
use crate::workspace;
use crate::{builtin, folder};

/// What the command line may add to a suite.
#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// The grader of tasks that name none.
    pub grader: Option<String>,
    /// A function to grade them instead.
    pub own_grader: Option<OwnGrader>,
    /// Makes each prompt from a row's columns, as in `{passage}\n\n{question}`.
    pub template: Option<String>,
    /// Says which column of a table holds a field.
    pub columns: Vec<ColumnChoice>,
    /// Columns that a config puts into its requests, so that the suite must leave them as data.
    pub placed: Vec<String>,
    /// The tasks that are wanted.
    pub subset: Subset,
}

impl Suite {
    /// Loads a file, a folder or, when there is no such path, a built-in suite.
    pub fn load(path: &Path, options: &LoadOptions) -> Result<Suite, LoadError> {
        load(path, None, options)
    }

    /// Loads `bytes` in the format that `path` names. No file is read, so they can include only built-in suites.
    pub fn from_bytes(
        path: &Path,
        bytes: &[u8],
        options: &LoadOptions,
    ) -> Result<Suite, LoadError> {
        load(path, Some(bytes), options)
    }
}

fn load(path: &Path, bytes: Option<&[u8]>, options: &LoadOptions) -> Result<Suite, LoadError> {
    let file = path.display().to_string();
    let mut inherited = Inherited::default();
    inherited
        .defaults
        .extend(options.grader.clone().map(|name| ("grader".into(), Node::of_text(1, name))));
    if let Some(fault) = build::check_defaults(&inherited.defaults).pop() {
        return Err(LoadError {
            problems: vec![Diagnostic { line: None, ..fault.in_file("--grader") }],
        });
    }
    let mut loader = Loader {
        template: options.template.as_deref().map(Template::unescape),
        options: options.clone(),
        reads_files: bytes.is_none(),
        ..Loader::default()
    };
    let outcome = match bytes {
        Some(bytes) => loader.bytes(path, bytes, &inherited),
        None => loader.visit(Path::new(""), path, &inherited),
    };
    loader.problems.extend(outcome.err().map(|fault| fault.in_file(&file)));
    loader.finish(path)
}

/// What a file hands down to those that it includes.
#[derive(Clone, Default)]
struct Inherited {
    defaults: Vec<Entry<'static>>,
    truncated_fails: bool,
    depth: usize,
}

impl Inherited {
    fn below(&self, document: &Document) -> Inherited {
        let kept = self.defaults.iter().filter(|(key, _)| {
            crate::keys::is_joined(key) || document.defaults.iter().all(|(own, _)| own != key)
        });
        Inherited {
            defaults: kept.chain(&document.defaults).cloned().collect(),
            truncated_fails: document.truncated_fails.unwrap_or(self.truncated_fails),
            depth: self.depth + 1,
        }
    }

    fn signature(&self) -> String {
        self.defaults.iter().map(|(key, value)| format!("{key}={};", value.json())).collect()
    }
}

#[derive(Default)]
struct Loader {
    template: Option<String>,
    options: LoadOptions,
    had_rows: bool,
    left_to_configs: Vec<String>,
    /// The records that a limit left unbuilt.
    passed_over: usize,
    reads_files: bool,
    name: Option<String>,
    pool: Pool,
    trees: Arc<Trees>,
    problems: Vec<Diagnostic>,
    /// The files and folders being read, outermost first.
    open: Vec<PathBuf>,
    /// Those already read, and the same with the defaults that they were read under.
    read: HashSet<PathBuf>,
    read_under: HashSet<(PathBuf, String)>,
    /// A file with tasks in which a truncated reply is missing, and one in which it fails.
    truncation: [Option<String>; 2],
}

impl Loader {
    /// Reads what `named` means from `base`. A fault in the name itself is returned, for the caller to place.
    fn visit(
        &mut self,
        base: &Path,
        named: &Path,
        inherited: &Inherited,
    ) -> Result<(), Diagnostic> {
        let (path, built_in) = self.locate(base, named)?;
        if inherited.depth > MAX_DEPTH {
            return Err(crate::limits::too_deep());
        }
        if self.read_under.len() >= MAX_FILES {
            return Err(Diagnostic::too_large(MAX_FILES, "files"));
        }
        let identity = identity(&path);
        if self.open.contains(&identity)
            || !self.read_under.insert((identity.clone(), inherited.signature()))
        {
            return Ok(());
        }
        self.read.insert(identity.clone());
        self.open.push(identity);
        let outcome = match built_in {
            Some(text) => self.bytes(&path, text.as_bytes(), inherited),
            None if path.is_dir() => self.folder(&path, inherited),
            None => read_bytes(&path).and_then(|bytes| self.bytes(&path, &bytes, inherited)),
        };
        self.open.pop();
        self.problems.extend(outcome.err().map(|fault| fault.in_file(path.display())));
        Ok(())
    }

    /// The path that a name stands for, with its text if it is built in.
    fn locate(
        &self,
        base: &Path,
        named: &Path,
    ) -> Result<(PathBuf, Option<&'static str>), Diagnostic> {
        let path = base.join(named);
        // Built-in suites include one another by path, and no file on the disk may stand in for those.
        let is_built_in = base == Path::new(builtin::FOLDER);
        if !is_built_in && self.reads_files && path.try_exists().map_err(unreadable)? {
            return Ok((path, None));
        }
        let name =
            if is_built_in { named.file_stem().unwrap_or_default() } else { named.as_os_str() };
        let text = name.to_str().and_then(builtin::text).ok_or_else(|| not_found(&path, named))?;
        Ok((Path::new(builtin::FOLDER).join(name).with_extension("toml"), Some(text)))
    }

    fn folder(&mut self, folder: &Path, inherited: &Inherited) -> Result<(), Diagnostic> {
        let (paths, skipped) = folder::list(folder)?;
        self.problems.extend(skipped);
        let inherited = Inherited { depth: inherited.depth + 1, ..inherited.clone() };
        for path in paths {
            let real = identity(&path);
            if !self.read.contains(&real) && !self.trees.contains(&real) {
                self.visit(Path::new(""), &path, &inherited)?;
            }
        }
        Ok(())
    }

    fn bytes(
        &mut self,
        path: &Path,
        bytes: &[u8],
        inherited: &Inherited,
    ) -> Result<(), Diagnostic> {
        let template = self.template(inherited);
        let columns = self.columns(inherited);
        let is_known = |slug: &str| {
            rows::is_heading(slug)
                || columns.iter().any(|choice| choice.names(slug))
                || template.as_ref().is_some_and(|template| template.uses(slug))
        };
        let remedy = "head the columns `prompt` and `expected`, or name yours, as in --column prompt=HEADING or --template '{column}'";
        let consume = |contents: Contents| self.contents(path, contents, inherited);
        Format::read(path, bytes, &Headings { is_known: &is_known, remedy }, consume)
    }

    fn template(&self, inherited: &Inherited) -> Option<Template> {
        let default = inherited
            .defaults
            .iter()
            .find(|(key, _)| key == "template")
            .and_then(|(_, text)| text.scalar());
        self.template.as_deref().or(default).map(Template::parse)
    }

    fn columns(&self, inherited: &Inherited) -> Vec<ColumnChoice> {
        // Faults in defaults were reported where they are written.
        let written =
            value_of(&inherited.defaults, "columns").and_then(|it| ColumnChoice::listed(it).ok());
        ColumnChoice::before(&self.options.columns, written.unwrap_or_default())
    }

    fn contents(&mut self, path: &Path, contents: Contents, inherited: &Inherited) {
        let file = contents.label(&path.display().to_string());
        let Contents { nodes, layout, classes, mut faults, .. } = contents;
        if let Some(fault) = crate::foreign::needs_importing(path, &nodes) {
            return self.problems.push(fault.in_file(&file));
        }
        let dir = path.parent().unwrap_or(path);
        let mut problems = Vec::new();
        let expects_rows =
            self.template(inherited).is_some() || !self.columns(inherited).is_empty();
        for mut document in document::documents(nodes, layout, expects_rows, &mut faults) {
            if inherited.depth == 0 && self.name.is_none() {
                self.name = document.name.take();
            }
            let inherited = inherited.below(&document);
            for (named, line) in &document.includes {
                // Forward slashes work on every system, so a suite from Windows loads anywhere.
                let outcome = self.visit(dir, Path::new(&named.replace('\\', "/")), &inherited);
                faults.extend(outcome.err().map(|fault| fault.at(*line)));
            }
            let dir = if dir.as_os_str().is_empty() { Path::new(".") } else { dir };
            let trees = self.reads_files.then(|| self.trees.clone());
            let (trees, defaults) = (trees.as_deref(), &inherited.defaults);
            let own_grader = self.options.own_grader.clone();
            let context = Context {
                file: file.as_str().into(),
                dir,
                defaults,
                trees,
                own_grader: own_grader.as_ref(),
            };
            if !document.records.is_empty() {
                self.truncation[usize::from(inherited.truncated_fails)]
                    .get_or_insert_with(|| file.clone());
                let outcome = self.tasks(path, document, (layout, &classes), &context, &inherited);
                problems.extend(outcome.unwrap_or_else(|fault| vec![fault.in_file(&file)]));
            }
        }
        problems.extend(faults.into_iter().map(|fault| fault.in_file(&file)));
        problems.sort_by_key(|problem| problem.line);
        self.problems.append(&mut problems);
    }

    /// Adds a document's tasks, and returns their problems or the one fault that they all have.
    fn tasks(
        &mut self,
        path: &Path,
        Document { mut records, is_strict, .. }: Document,
        (layout, classes): (Layout, &Classes),
        context: &Context,
        inherited: &Inherited,
    ) -> Result<Vec<Diagnostic>, Diagnostic> {
        let count = records.len();
        if self.pool.len() + count > MAX_TASKS {
            return Err(Diagnostic::too_large(MAX_TASKS, "tasks"));
        }
        if self.reads_files {
            self.read.extend(rewrite_bfcl(&mut records, path)?.as_deref().map(identity));
        }
        let (template, columns) = (self.template(inherited), &self.columns(inherited));
        let (placed, limit) = (&self.options.placed, self.options.subset.sole_limit());
        let reading = Reading {
            layout,
            classes,
            is_strict,
            template: template.as_ref(),
            columns,
            placed,
            limit,
        };
        let outcome = reading.tasks(records, context)?;
        self.had_rows |= outcome.had_rows;
        self.left_to_configs.extend(outcome.left_to_configs);
        self.passed_over += count - outcome.built.len();
        let warnings = outcome.warnings.into_iter().map(|warning| warning.in_file(&context.file));
        Ok(warnings.chain(self.pool.add(outcome.built)).collect())
    }

    fn finish(mut self, path: &Path) -> Result<Suite, LoadError> {
        if let [Some(missing), Some(fails)] = &self.truncation {
            let message = format!("`truncated = \"fail\"` holds here but not in {missing}");
            let remedy =
                "it applies to a whole suite: set it once, in a file that includes the others";
            self.problems.push(Diagnostic::new("truncated", message, remedy).in_file(fails));
        }
        if self.problems.iter().any(|problem| problem.severity == Severity::Error) {
            self.problems.retain(|problem| problem.severity == Severity::Error);
            return Err(LoadError { problems: self.problems });
        }
        let mut tasks = self.pool.into_tasks(&mut self.problems);
        tell_classes(&mut tasks);
        if tasks.is_empty() {
            let remedy = "add a task with a `prompt`, a `grader` and its key";
            return Err(Diagnostic::new("empty", "the suite has no tasks", remedy)
                .in_file(path.display())
                .into());
        }
        if !self.had_rows && !self.options.columns.is_empty() {
            let fault = Diagnostic::new(
                "column",
                "the suite has no table for --column to act on",
                "leave it out",
            );
            return Err(fault.in_file(path.display()).into());
        }
        let own_name = if path.is_dir() {
            identity(path).file_name().map(PathBuf::from)
        } else {
            plain_name(path).file_stem().map(PathBuf::from)
        };
        let name = self.name.unwrap_or_else(|| own_name.unwrap_or_default().display().to_string());
        let mut files = Vec::from_iter(self.read.into_iter().filter(|path| path.is_file()));
        files.sort();
        let problems = workspace::leaks(&tasks, &files);
        if !problems.is_empty() {
            return Err(LoadError { problems });
        }
        let mut suite = Suite {
            files,
            name,
            tasks,
            truncated_fails: self.truncation[1].is_some(),
            warnings: self.problems,
            chosen: None,
            left_to_configs: self.left_to_configs,
        };
        suite.choose(&self.options.subset).map_err(|fault| fault.in_file(path.display()))?;
        suite.chosen.iter_mut().for_each(|chosen| chosen.from += self.passed_over);
        Ok(suite)
    }
}

/// Where the keys of `exact` tasks overlap, tells each of them all.
fn tell_classes(tasks: &mut [Task]) {
    let is_exact = |task: &Task| task.grader.spec().grader() == Some("exact");
    let exact = tasks.iter().filter(|task| is_exact(task));
    let keys = exact.filter_map(|task| task.grader.spec().expected());
    if let Some(classes) = pi_eval_grader::Classes::overlapping(keys).map(Arc::new) {
        let exact = tasks.iter_mut().filter(|task| is_exact(task));
        exact.for_each(|task| task.grader.set_classes(classes.clone()));
    }
}

/// One spelling of a path. A pipe has no other.
fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn not_found(path: &Path, named: &Path) -> Diagnostic {
    let typed = named.to_string_lossy();
    let remedy =
        match suggest(&typed, builtin::built_in_names()).filter(|_| named.extension().is_none()) {
            _ if typed.contains('*') => {
                "name the folder instead of a pattern: all its files are read".to_owned()
            }
            Some(nearest) => format!("did you mean the built-in suite `{nearest}`?"),
            None => format!(
                "check the path; the built-in suites are {}",
                builtin::built_in_names().collect::<Vec<_>>().join(", ")
            ),
        };
    Diagnostic::new("read", format!("there is no file or folder `{}`", path.display()), remedy)
}
