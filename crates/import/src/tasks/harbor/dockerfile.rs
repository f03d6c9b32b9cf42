//! Follows a Dockerfile as far as a folder and a set-up command can.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use pi_eval_core::pattern;
use pi_eval_process::Tree;
use regex::{Captures, Regex};

use super::installs::is_for_the_system;
use super::moved;

/// Images that hold no more than a usual machine, by the start of their names.
const PLAIN: [&str; 5] = ["ubuntu", "debian", "python", "alpine", "node"];
const IDLE: [&str; 4] = ["bash", "sh", "sleep", "tail"];

pattern!(VARIABLE: Regex = r"\$(?:\{(\w+)\}|(\w+))");

pub(super) struct Image {
    /// The container's folder that the workspace stands for.
    pub workdir: String,
    /// Shell lines, to run in the workspace.
    pub steps: Vec<String>,
    pub env: BTreeMap<String, String>,
}

impl Image {
    /// Copies its files from `context` to `start`. The error says what only a container can do.
    pub fn build(dockerfile: &str, context: &Path, start: &Path) -> Result<Self, String> {
        let lines =
            Vec::from_iter(dockerfile.lines().map(str::trim).filter(|it| !it.starts_with('#')));
        let text = lines.join("\n").replace("\\\n", " ");
        let orders = text.lines().filter_map(|line| line.split_once(char::is_whitespace));
        let orders =
            Vec::from_iter(orders.map(|(order, rest)| (order.to_uppercase(), rest.trim())));
        let last = orders.iter().rfind(|(order, _)| order == "WORKDIR");
        let workdir = last.map_or("/app", |(_, folder)| folder.trim_end_matches('/'));
        if !workdir.starts_with('/')
            || orders.iter().filter(|(order, _)| order == "FROM").count() != 1
        {
            return Err("it has several stages, or works outside one folder".to_owned());
        }
        let mut image =
            Self { workdir: workdir.to_owned(), steps: Vec::new(), env: BTreeMap::new() };
        fs::create_dir_all(start).map_err(|error| error.to_string())?;
        let mut current = PathBuf::from("/");
        let mut arguments = BTreeMap::new();
        for (order, rest) in &orders {
            let rest = &*filled(rest, &arguments);
            let words = serde_json::from_str(rest).ok().or_else(|| shlex::split(rest));
            let mut words: Vec<String> = words.unwrap_or_default();
            words.retain(|word| !word.starts_with("--") || word.starts_with("--from"));
            let last_part = |word: &String| word.rsplit('/').next().unwrap_or_default().to_owned();
            match (&**order, &words[..]) {
                ("FROM", [name, ..]) if PLAIN.iter().any(|it| last_part(name).starts_with(it)) => {}
                ("WORKDIR", [folder]) => current.push(folder),
                ("COPY" | "ADD", [sources @ .., to]) if !rest.contains("--from") => {
                    let place = current.join(to);
                    let below = place.strip_prefix(workdir).ok().filter(|it| stays_inside(it));
                    let below =
                        below.ok_or_else(|| format!("it puts files in {to}, outside {workdir}"))?;
                    for source in sources {
                        let into_a_folder = to.ends_with(['/', '.']) || start.join(below).is_dir();
                        let copied = copy(context, source, start, below, into_a_folder);
                        copied.map_err(|error| format!("cannot copy {source}: {error}"))?;
                    }
                }
                ("RUN", _) if !rest.contains("<<") => {
                    let kept = Vec::from_iter(
                        rest.split("&&").map(str::trim).filter(|it| !is_for_the_system(it)),
                    );
                    let line = moved(&kept.join(" && "), &[(workdir, ".")]);
                    image.steps.extend((!line.is_empty()).then(|| format!("({line})")));
                }
                ("ENV", [name, value]) if !name.contains('=') => image.set(name, value),
                ("ENV", pairs) => pairs
                    .iter()
                    .filter_map(|it| it.split_once('='))
                    .for_each(|(name, value)| image.set(name, value)),
                ("CMD" | "ENTRYPOINT", [program, ..])
                    if IDLE.contains(&&*last_part(program)) && !rest.contains(".sh") => {}
                ("ARG", pairs) => {
                    let given = pairs.iter().filter_map(|it| it.split_once('='));
                    arguments.extend(given.map(|(name, value)| (name.into(), value.into())));
                }
                ("LABEL" | "USER" | "SHELL", _) => {}
                _ => return Err(format!("{order} {rest}")),
            }
        }
        // Git keeps no empty folder.
        if fs::read_dir(start).is_ok_and(|mut files| files.next().is_none()) {
            fs::write(start.join(".gitkeep"), "").map_err(|error| error.to_string())?;
        }
        Ok(image)
    }

    fn set(&mut self, name: &str, value: &str) {
        let value = &filled(value, &self.env);
        self.env.insert(name.to_owned(), moved(value, &[(&self.workdir, "$PWD")]));
    }
}

/// The text with the values of these variables. Others are left as they are written.
fn filled(text: &str, values: &BTreeMap<String, String>) -> String {
    let value = |found: &Captures| {
        let name = found.get(1).or(found.get(2)).map_or("", |it| it.as_str());
        values.get(name).map_or(&found[0], String::as_str).to_owned()
    };
    VARIABLE.replace_all(text, value).into_owned()
}

fn stays_inside(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

/// Links are followed only inside the task's own folder, and none is written.
fn copy(
    context: &Path,
    source: &str,
    start: &Path,
    below: &Path,
    into_a_folder: bool,
) -> std::io::Result<()> {
    let pattern = format!("{}/{source}", glob::Pattern::escape(&context.to_string_lossy()));
    let found = Vec::from_iter(glob::glob(&pattern).map_err(std::io::Error::other)?.flatten());
    if found.is_empty() {
        return Err(std::io::ErrorKind::NotFound.into());
    }
    for from in found {
        let mut files = vec![(from.clone(), start.join(below))];
        if from.is_dir() {
            let names = Tree::read(&from)?;
            files = names.paths().map(|it| (from.join(it), start.join(below).join(it))).collect();
        } else if into_a_folder {
            files[0].1.push(from.file_name().unwrap_or_default());
        }
        for (from, to) in files {
            if !from.canonicalize()?.starts_with(context) {
                return Err(std::io::Error::other("it lies outside the task's environment"));
            }
            fs::create_dir_all(if from.is_dir() { &to } else { to.parent().unwrap_or(start) })?;
            from.is_file().then(|| fs::copy(&from, &to)).transpose()?;
        }
    }
    Ok(())
}
