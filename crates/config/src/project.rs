//! `pi-eval.toml`: a suite and named configs.

use std::path::{Path, PathBuf};

use pi_eval_core::LoadError;
use pi_eval_core::file::read_text;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use pi_eval_core::Error;

use crate::{AnySettings, Config, GateSettings, ReviewSettings, TomlSource};

/// The name of a project file.
pub const PROJECT_FILE: &str = "pi-eval.toml";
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
        schemars::schema_for!(ProjectFile<S>).to_value()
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
        let text = read_text(path)?;
        let source = TomlSource { path, text: &text };
        let mut table = source.parse()?.into_inner();
        source.reject_unknown_keys(&table, KEYS)?;
        GateSettings::of(&source, &table)?;
        let configs = table.remove("config").map(|value| configs(&source, value)).transpose()?;
        let text_of = |key| table.get(key).map(|value| source.text_of(key, value)).transpose();
        let dir = path.parent().unwrap_or(Path::new("")).to_owned();
        let suite = text_of("suite")?.map(|written| match dir.join(&written) {
            path if path.exists() => path,
            _ => PathBuf::from(written),
        });
        Ok(Self { suite, rule: text_of("rule")?, configs: configs.unwrap_or_default(), dir })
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
        let mut configs = project.iter().flat_map(|project| &project.configs);
        if let Some(config) = configs.find(|config| config.name == name) {
            return Ok(Some(config.clone()));
        }
        match Path::new(name).extension().is_some_and(|end| end.eq_ignore_ascii_case("toml")) {
            true => Self::load(&dir.join(name)).map(Some),
            false => Ok(Self::from_shorthand(name)),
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

fn configs<S: AnySettings>(
    source: &TomlSource,
    value: Spanned<DeValue>,
) -> Result<Vec<Config<S>>, LoadError> {
    let mut named: Vec<_> = table_of(source, value)?.into_inner().into_iter().collect();
    named.sort_by_key(|(name, _)| name.span().start);
    named
        .into_iter()
        .map(|(name, value)| Config::read(source, name.get_ref(), &table_of(source, value)?))
        .collect()
}

fn table_of<'a>(
    source: &TomlSource,
    value: Spanned<DeValue<'a>>,
) -> Result<Spanned<DeTable<'a>>, LoadError> {
    let span = value.span();
    match value.into_inner() {
        DeValue::Table(table) => Ok(Spanned::new(span, table)),
        _ => {
            let remedy = "start each config with a heading such as [config.baseline]";
            Err(source.error(Some(span), "a config needs a name", remedy))
        }
    }
}
