//! Reads a table as the settings of the back end that it names.

use std::collections::BTreeSet;
use std::path::Path;

use pi_eval_core::file::read_text;
use pi_eval_core::text::quoted;
use pi_eval_core::{Error, LoadError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toml::Spanned;
use toml::de::{DeTable, Deserializer, ValueDeserializer};

use crate::expand::{self, Arenas, Expanded, Family};
use crate::identity::entries;
use crate::{Config, TomlSource};

const TAG: &str = "backend";

/// The settings of any back end: an enum that is tagged with `backend`.
///
/// Its reader is large, so it is reached through these methods and compiled once, not in each caller.
pub trait AnySettings: Clone + Serialize + JsonSchema {
    /// Deserializes it, passing over the keys that its back end does not take.
    fn from_table(table: Deserializer) -> Result<Self, toml::de::Error>;

    /// What [`keys_by_backend`] gives for this type.
    fn keys() -> Vec<(String, Vec<String>)>;

    /// Reads `provider/model` or `provider/model:thinking`; `None` if no known provider is named.
    fn from_shorthand(text: &str) -> Option<Self>;
}

/// Each back end's name, with the keys that it takes.
pub fn keys_by_backend<S: AnySettings>() -> Vec<(String, Vec<String>)> {
    let schema = schemars::schema_for!(S).to_value();
    let keys = |variant: &Value| {
        let name = variant["properties"][TAG]["const"].as_str()?;
        let blank = S::from_table(Deserializer::parse(&format!("{TAG} = {name:?}")).ok()?).ok()?;
        Some((name.to_owned(), entries(&blank).into_iter().map(|(key, _)| key).collect()))
    };
    schema["oneOf"].as_array().into_iter().flatten().filter_map(keys).collect()
}

impl<S: AnySettings> Config<S> {
    /// Reads a config file. Its stem is the config's name.
    pub fn load(path: &Path) -> Result<Self, Error> {
        Self::sole(&path.display().to_string(), Self::load_all(path)?)
    }

    /// The same for a file that may `vary` its keys.
    pub(crate) fn load_all(path: &Path) -> Result<Vec<Self>, Error> {
        let (text, arenas) = (read_text(path)?, Arenas::default());
        let source = TomlSource { path, text: &text };
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let family = Family { source: &source, siblings: &[], arenas: &arenas };
        let expanded = family.expand(&name, &source.parse()?)?;
        Ok(expanded
            .into_iter()
            .map(|it| Self::read(&source, &name, it))
            .collect::<Result<_, _>>()?)
    }

    /// The one config that `name` stands for.
    pub(crate) fn sole(name: &str, all: Vec<Self>) -> Result<Self, Error> {
        <[Self; 1]>::try_from(all).map(|[only]| only).map_err(|all| {
            let names = quoted(all.iter().take(8).map(|config| config.name.as_str()));
            let message = format!("`{name}` stands for {} configs: {names}", all.len());
            Error::usage(message, format!("take them all with `pi-eval compare {name}`, or name one that is in pi-eval.toml"))
        })
    }

    /// Reads `provider/model` or `provider/model:thinking`; `None` if no known provider is named.
    pub fn from_shorthand(text: &str) -> Option<Self> {
        S::from_shorthand(text).map(|settings| Self::new(text, settings))
    }

    /// A key that only other back ends take is kept, and is a fault once the config is used.
    pub(crate) fn read(
        source: &TomlSource,
        written_as: &str,
        Expanded { name, table, files }: Expanded,
    ) -> Result<Self, LoadError> {
        let table = &table;
        let settings = S::from_table(Deserializer::from(table.clone()));
        let own = settings.as_ref().map(entries).unwrap_or_default();
        let foreign = Vec::from_iter(
            table.get_ref().iter().filter(|(key, _)| !own.contains_key(&**key.get_ref())),
        );
        if !foreign.is_empty() {
            let known = S::keys();
            let known = BTreeSet::from_iter(
                known.iter().flat_map(|(_, keys)| keys).map(String::as_str).chain(expand::KEYS),
            );
            source.reject_unknown_keys(table.get_ref(), &Vec::from_iter(known))?;
        }
        let mut config =
            Self::new(name, settings.map_err(|error| misfit::<S>(source, table, &error))?);
        let origin = &mut config.origin;
        origin.file = Some(source.path.to_owned());
        (origin.written_as, origin.made_from) = (Some(written_as.to_owned()), files);
        origin.first_line = Some(source.line(table.span().start));
        let keys = table.get_ref().keys();
        origin
            .lines
            .extend(keys.map(|key| (key.get_ref().to_string(), source.line(key.span().start))));
        origin.foreign.extend(foreign.into_iter().map(|(key, value)| {
            let value = Value::deserialize(ValueDeserializer::from(value.clone()));
            (key.get_ref().to_string(), value.unwrap_or_default())
        }));
        Ok(config)
    }
}

/// The error for a table that its back end's type does not take. Serde cannot place a fault inside
/// a tagged enum, so each key is tried alone.
fn misfit<S: AnySettings>(
    source: &TomlSource,
    table: &Spanned<DeTable>,
    whole: &toml::de::Error,
) -> LoadError {
    let Some(tag) = table.get_ref().get_key_value(TAG) else {
        let remedy = "add a line such as backend = \"openai\"";
        return source.error(Some(table.span()), "`backend` is missing", remedy);
    };
    let fault = [tag].into_iter().chain(table.get_ref()).find_map(|entry| {
        let alone =
            DeTable::from_iter([tag, entry].map(|(key, value)| (key.clone(), value.clone())));
        let error = S::from_table(Deserializer::from(Spanned::new(table.span(), alone))).err()?;
        Some((entry.1.span(), error))
    });
    let (span, error) = fault.unwrap_or_else(|| (table.span(), whole.clone()));
    let remedy = match error.message().ends_with("expected a sequence") {
        true => "write it as a list, in square brackets",
        false => "correct the value; docs/configs.md describes each key",
    };
    source.error(Some(span), error.message(), remedy)
}
