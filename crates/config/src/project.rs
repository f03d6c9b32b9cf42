//! `pi-eval.toml`: a suite and named configs.

use std::path::{Path, PathBuf};

use pi_eval_core::LoadError;
use pi_eval_core::file::read_text;
use toml::de::DeTable;

use pi_eval_core::Error;

use crate::expand::{Arenas, Expanded, Family, allow_shorthands, named_tables};
use crate::{AnySettings, Config, GateSettings, PROJECT_FILE, ReviewSettings, TomlSource};

const KEYS: &[&str] = &["suite", "rule", "config", "gate", "review"];

/// What a project file declares.
#[derive(Debug, Clone)]
pub struct Project<S> {
    /// The folder that holds the project file; empty for the current folder.
    pub dir: PathBuf,
    /// The suite: a path, or the name of a built-in one.
    pub suite: Option<PathBuf>,
    /// The rule that verdicts use, declared before any data was seen.
    pub rule: Option<String>,
    /// The configs, in the order written.
    pub configs: Vec<Config<S>>,
}

impl<S: AnySettings> Project<S> {
    /// The name of a project file.
    pub const FILE: &str = PROJECT_FILE;

    /// The JSON Schema of a project file.
    pub fn schema() -> serde_json::Value {
        /// A pi-eval project: a suite and named configs.
        #[derive(schemars::JsonSchema)]
        #[schemars(deny_unknown_fields, rename = "ProjectFile")]
        #[expect(dead_code, reason = "only its schema is used")]
        struct ProjectFile<S> {
            /// A file, a folder or a built-in suite's name.
            suite: Option<String>,
            /// The rule that verdicts use: combined, strict, rate or permutation.
            rule: Option<String>,
            /// The configs, by name.
            config: Option<std::collections::BTreeMap<String, S>>,
            /// Gates on what a coding agent may do without a person.
            gate: Option<GateSettings>,
            /// The review loop.
            review: Option<ReviewSettings>,
        }
        let mut schema = schemars::schema_for!(ProjectFile<S>).to_value();
        allow_shorthands(&mut schema["$defs"][&*S::schema_name()]);
        schema
    }

    /// Reads the project file in the current folder or the nearest one above it.
    pub fn find() -> Result<Option<Self>, Error> {
        let depth = std::env::current_dir().map_or(1, |dir| dir.ancestors().count());
        Self::load_first((0..depth).map(|up| std::iter::repeat_n("..", up).collect()))
    }

    /// Reads the project file in the absolute path `dir`, or in the nearest folder above it.
    pub fn find_from(dir: &Path) -> Result<Option<Self>, Error> {
        Self::load_first(dir.ancestors().map(Path::to_owned))
    }

    fn load_first(dirs: impl Iterator<Item = PathBuf>) -> Result<Option<Self>, Error> {
        let found = dirs.map(|dir| dir.join(Self::FILE)).find(|path| path.is_file());
        found.map(|path| Self::load(&path)).transpose()
    }

    /// Reads a project file.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let (text, arenas) = (read_text(path)?, Arenas::default());
        let source = TomlSource { path, text: &text };
        let table = source.parse()?.into_inner();
        source.reject_unknown_keys(&table, KEYS)?;
        GateSettings::of(&source, &table)?;
        let configs = configs(&Family {
            source: &source,
            siblings: &named_tables(&source, &table)?,
            arenas: &arenas,
        })?;
        let text_of = |key| table.get(key).map(|value| source.text_of(key, value)).transpose();
        let dir = path.parent().unwrap_or(Path::new("")).to_owned();
        let suite = text_of("suite")?.map(|written| match dir.join(&written) {
            path if path.exists() => path,
            _ => PathBuf::from(written),
        });
        Ok(Self { suite, rule: text_of("rule")?, configs, dir })
    }
}

impl GateSettings {
    /// Reads the gates of a project file, and none of its configs.
    pub fn load(path: &Path) -> Result<Self, LoadError> {
        let text = read_text(path)?;
        let source = TomlSource { path, text: &text };
        let project = source.parse()?.into_inner();
        source.reject_unknown_keys(&project, KEYS)?;
        Self::of(&source, &project)
    }
}

impl<S: AnySettings> Config<S> {
    /// The live config that an argument names: one of the `project`'s, a `.toml` file as seen from
    /// `dir`, or a `provider/model:thinking` shorthand.
    pub fn named(
        name: &str,
        project: Option<&Project<S>>,
        dir: &Path,
    ) -> Result<Option<Self>, Error> {
        let all = Self::all_named(name, project, dir)?;
        (!all.is_empty()).then(|| Self::sole(name, all)).transpose()
    }

    /// The same, where the name may be that of a config that stands for several.
    pub fn all_named(
        name: &str,
        project: Option<&Project<S>>,
        dir: &Path,
    ) -> Result<Vec<Self>, Error> {
        let is_named = |config: &&Self| {
            config.name == name || config.origin.written_as.as_deref() == Some(name)
        };
        let own = Vec::from_iter(
            project.iter().flat_map(|project| &project.configs).filter(is_named).cloned(),
        );
        match Path::new(name).extension().is_some_and(|end| end.eq_ignore_ascii_case("toml")) {
            _ if !own.is_empty() => Ok(own),
            true => Self::load_all(&dir.join(name)),
            false => Ok(Vec::from_iter(Self::from_shorthand(name))),
        }
    }

    /// The config that this one names under `key`, looked for from this one's folder.
    pub fn referenced(&self, key: &str, name: &str) -> Result<Self, Error> {
        let dir = std::path::absolute(self.dir()).unwrap_or_default();
        Self::named(name, Project::find_from(&dir)?.as_ref(), &self.path(""))?.ok_or_else(|| {
            let remedy = "give a name from pi-eval.toml, a .toml file or provider/model:thinking";
            self.invalid(key, format!("`{name}` names no config"), remedy)
        })
    }
}

fn configs<S: AnySettings>(family: &Family) -> Result<Vec<Config<S>>, LoadError> {
    let Family { source, siblings, .. } = *family;
    let expanded = siblings.iter().map(|(name, table)| family.expand(name, table));
    let expanded = expanded.collect::<Result<Vec<_>, _>>()?;
    // One that leaves the back end or the model to those that extend it cannot run.
    let is_only_a_base = |name: &str, own: &Expanded| {
        let extends = |table: &DeTable| {
            table.get("extends").is_some_and(|it| it.get_ref().as_str() == Some(name))
        };
        let heirs =
            siblings.iter().zip(&expanded).filter(|((_, table), _)| extends(table.get_ref()));
        let heirs = Vec::from_iter(heirs.flat_map(|(_, configs)| configs));
        let has = |config: &Expanded, key| config.table.get_ref().contains_key(key);
        let lacks_model = !has(own, "model") && !has(own, "url") && !has(own, "command");
        !heirs.is_empty()
            && (!has(own, "backend")
                || (lacks_model && heirs.iter().any(|heir| has(heir, "model"))))
    };
    let mut configs: Vec<Config<S>> = Vec::new();
    for ((written_as, table), all) in siblings.iter().zip(&expanded) {
        for own in all.iter().filter(|own| !is_only_a_base(written_as, own)) {
            if configs.iter().any(|config| config.name == own.name) {
                let message = format!("two configs come to the name `{}`", own.name);
                return Err(source.error(Some(table.span()), &message, "rename one"));
            }
            configs.push(Config::read(source, written_as, own.clone())?);
        }
    }
    Ok(configs)
}
