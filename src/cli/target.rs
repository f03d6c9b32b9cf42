//! A file that `--output` names.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use pi_eval::Error;
use pi_eval::report::Format;
use pi_eval::runner::config::Project;

#[derive(Debug, Clone)]
pub struct Target {
    pub format: Format,
    pub path: PathBuf,
}

impl FromStr for Target {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let named =
            text.split_once('=').and_then(|(name, path)| Some((Format::named(name)?, path)));
        let (format, path) = named
            .or_else(|| Some((Format::of_file(text.as_ref())?, text)))
            .ok_or("end the name in .html, .md, .xml, .csv, .json or .txt, or write FORMAT=FILE")?;
        Ok(Self { format, path: path.into() })
    }
}

impl Target {
    /// Makes sure that the file can be written, and that nothing else needs it. Its contents stay.
    pub fn prepare(&self) -> Result<(), Error> {
        let refuse = |why: &dyn std::fmt::Display| {
            let message = format!("cannot write {}: {why}", self.path.display());
            Error::usage(message, "give --output another path")
        };
        if self.is_input() {
            return Err(refuse(&"this command also reads it, or writes it twice"));
        }
        if self.holds_other_data() {
            return Err(refuse(
                &"it holds something other than a report, which may be a suite or replies",
            ));
        }
        fs::create_dir_all(self.path.parent().unwrap_or(Path::new("")))
            .and_then(|()| File::options().create(true).append(true).open(&self.path))
            .map(drop)
            .map_err(|error| refuse(&error))
    }

    /// Suites and replies are JSON or CSV too, and can be read by ways that are not known yet.
    fn holds_other_data(&self) -> bool {
        let opening = match self.format {
            Format::Json => "{\"schema_version\":",
            Format::Csv => "id,category,config,rep,",
            _ => return false,
        };
        let mut start = Vec::new();
        let read = |path| File::open(path)?.take(opening.len() as u64).read_to_end(&mut start);
        Some(&self.path)
            .filter(|path| path.is_file())
            .map(read)
            .is_some_and(|read| read.is_ok_and(|bytes| bytes > 0))
            && start != opening.as_bytes()
    }

    /// Whether another argument, or the project, names the same file.
    fn is_input(&self) -> bool {
        let Some(real) = self.path.canonicalize().ok().filter(|path| path.is_file()) else {
            return false;
        };
        let is_this = |path: &Path| path.canonicalize().is_ok_and(|other| other == real);
        let project = Project::find().ok().flatten().unwrap_or_default();
        let recordings =
            project.configs.iter().flat_map(|config| &config.settings.answers).flatten();
        let names_this = |word: &String| {
            let value = word.rsplit_once('=').map(|(_, value)| value).or(word.strip_prefix("-o"));
            is_this(word.as_ref()) || value.is_some_and(|value| is_this(value.as_ref()))
        };
        words().filter(names_this).count() > 1
            || project.suite.iter().chain(recordings).any(|path| is_this(path))
    }
}

/// The values of `--output`.
pub fn as_typed() -> impl Iterator<Item = String> {
    values_of("--output", Some("-o"))
}

/// The parser drops those that come before the command, if any come after it.
pub fn check_all_seen(parsed: &[Target]) -> Result<(), Error> {
    let typed = as_typed().filter(|value| value.parse::<Target>().is_ok());
    if !parsed.is_empty() && typed.count() > parsed.len() {
        return Err(Error::usage("--output is on both sides of the command", "put each after it"));
    }
    Ok(())
}

fn words() -> impl Iterator<Item = String> {
    std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned())
}

/// An option's values, from arguments that may not parse.
pub fn values_of(long: &str, short: Option<&str>) -> impl Iterator<Item = String> {
    let previous = [String::new()].into_iter().chain(words());
    previous.zip(words()).filter_map(move |(previous, word)| {
        let attached = word.strip_prefix(long).and_then(|rest| rest.strip_prefix('='));
        let follows = previous == long || short == Some(&previous);
        attached.or(follows.then_some(&word)).map(str::to_owned)
    })
}
