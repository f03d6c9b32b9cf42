//! A file that `--output` names.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use pi_eval::Error;
use pi_eval::report::Format;
use pi_eval::runner::config::{Config, Project};
use pi_eval::runner::{Store, files_read_by};

/// How reports begin, where their format shows it.
const OPENINGS: [&str; 6] = [
    "{\"schema_version\":",
    "id,category,config,rep,",
    "error: ",
    "refused: ",
    "::notice",
    "::error",
];
/// Reports in prose carry no mark, so any file of these kinds may be an earlier one.
const FOR_TEXT: [&str; 6] = ["txt", "text", "md", "markdown", "log", "out"];
const SEARCHED_BYTES: u64 = 1 << 20;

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
            .ok_or("end the name in .html, .md, .xml, .csv, .json, .jsonl or .txt, or write FORMAT=FILE")?;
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
                &"it holds something other than a report, which may be a suite, replies or a program",
            ));
        }
        fs::create_dir_all(self.path.parent().unwrap_or(Path::new("")))
            .and_then(|()| File::options().create(true).append(true).open(&self.path))
            .map(drop)
            .map_err(|error| refuse(&error))
    }

    /// Suites, configs and programs can be read by ways that are not known yet.
    fn holds_other_data(&self) -> bool {
        let Some(start) = self.start().filter(|start| !start.is_empty()) else { return false };
        let extension = self.path.extension().map(|end| end.to_ascii_lowercase());
        let is_for_text = extension.is_none_or(|end| FOR_TEXT.iter().any(|it| end == *it));
        let may_be_text = is_for_text
            && !start.starts_with("#!")
            && !matches!(self.format, Format::Json | Format::Jsonl | Format::Csv);
        !may_be_text && !is_a_report(&start)
    }

    fn start(&self) -> Option<String> {
        let (file, mut start) =
            (File::open(Some(&self.path).filter(|it| it.is_file())?).ok()?, Vec::new());
        file.take(SEARCHED_BYTES).read_to_end(&mut start).ok()?;
        Some(String::from_utf8_lossy(&start).into_owned())
    }

    /// Whether another argument, the project or a config names the same file, or a folder that holds it.
    fn is_input(&self) -> bool {
        let Some(real) = self.path.canonicalize().ok().filter(|path| path.is_file()) else {
            return false;
        };
        let is_this = |path: &Path| path.canonicalize().is_ok_and(|other| other == real);
        let names_this = |word: &String| {
            let value = word.rsplit_once('=').map(|(_, value)| value).or(word.strip_prefix("-o"));
            is_this(word.as_ref()) || value.is_some_and(|value| is_this(value.as_ref()))
        };
        let (configs, suite) =
            Project::find().ok().flatten().map(|it| (it.configs, it.suite)).unwrap_or_default();
        let named = words().filter_map(|word| Config::named(&word, None, Path::new("")).ok()?);
        let configs = Vec::from_iter(configs.into_iter().chain(named));
        let suites = suite.into_iter().chain(values_of("--suite", None).map(PathBuf::from));
        let inputs = Vec::from_iter(configs.iter().flat_map(files_read_by).chain(suites));
        let is_data =
            || self.start().is_some_and(|start| !start.is_empty() && !is_a_report(&start));
        let holds_this = |path: &PathBuf| path.canonicalize().is_ok_and(|it| real.starts_with(it));
        let is_stored = real.ancestors().any(Store::is_at);
        words().filter(names_this).count() > 1
            || inputs.iter().any(|path| is_this(path))
            || (is_stored || inputs.iter().any(holds_this)) && is_data()
    }
}

fn is_a_report(start: &str) -> bool {
    OPENINGS.iter().any(|opening| start.starts_with(opening))
        || start.starts_with("<?xml") && start.contains("<testsuites")
        || start.starts_with("<!doctype html>") && start.contains("pi-eval")
        || start.lines().any(|line| line.starts_with("Suite ") && line.contains("): "))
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
