//! `extends`, `vary` and the keys that name a file of text: what a written config stands for.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use pi_eval_core::LoadError;
use pi_eval_core::file::{read_text, unix_lines};
use pi_eval_core::text::suggest;
use schemars::JsonSchema;
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use typed_arena::Arena;

use crate::TomlSource;

/// The keys that any config may have, which are gone before its back end reads it.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct Shorthands {
    /// A config whose keys this one takes, unless it sets them: a name in the project, or a file in the same folder.
    extends: Option<String>,
    /// Keys, each with a list of values. The config stands for one of each combination.
    vary: Option<std::collections::BTreeMap<String, Vec<serde_json::Value>>>,
    /// A file that holds `system`.
    system_file: Option<PathBuf>,
    /// A file that holds `template`.
    template_file: Option<PathBuf>,
}

/// Adds those keys to the schema of a back end's settings. A config that extends another needs no back end.
pub fn allow_shorthands(schema: &mut serde_json::Value) {
    let Some(schema) = schema.as_object_mut() else { return };
    let mut backends = schema.remove("oneOf").unwrap_or_default();
    for backend in backends.as_array_mut().into_iter().flatten() {
        KEYS.into_iter().for_each(|key| backend["properties"][key] = true.into());
    }
    schema.insert(
        "properties".into(),
        schemars::schema_for!(Shorthands).to_value()["properties"].take(),
    );
    schema.insert("if".into(), serde_json::json!({"required": ["backend"]}));
    schema.insert("then".into(), serde_json::json!({"oneOf": backends}));
}

pub(crate) const KEYS: [&str; 4] = ["extends", "vary", "system_file", "template_file"];
/// Each key that names a file, with the key whose text that holds.
const FILE_KEYS: [(&str, &str); 2] = [("system_file", "system"), ("template_file", "template")];
const MOST_ANCESTORS: usize = 32;
const MOST_COMBINATIONS: usize = 256;
const LONGEST_LABEL: usize = 40;

/// One config, with none of the [`KEYS`] left.
#[derive(Clone)]
pub(crate) struct Expanded<'a> {
    pub name: String,
    pub table: Spanned<DeTable<'a>>,
    /// The other files that it was made from.
    pub files: Vec<PathBuf>,
}

/// The configs of one file, by name.
pub(crate) struct Family<'f, 'a> {
    pub source: &'f TomlSource<'a>,
    pub siblings: &'f [(String, Spanned<DeTable<'a>>)],
    pub arenas: &'a Arenas,
}

/// Keeps the paths and texts of other files for as long as their tables.
#[derive(Default)]
pub(crate) struct Arenas(Arena<PathBuf>, Arena<String>);

impl<'a> Family<'_, 'a> {
    /// The configs that a table stands for: more than one only under `vary`.
    pub(crate) fn expand(
        &self,
        name: &str,
        table: &Spanned<DeTable<'a>>,
    ) -> Result<Vec<Expanded<'a>>, LoadError> {
        let mut files = Vec::new();
        let mut whole = self.inherited(table.get_ref(), 0, &mut files)?;
        let axes = whole.remove("vary");
        let mut all = vec![(name.to_owned(), whole)];
        for (key, values) in
            axes.iter().map(|axes| self.axes(axes)).collect::<Result<Vec<_>, _>>()?.concat()
        {
            if all.len() * values.len() > MOST_COMBINATIONS {
                let message = format!("`vary` makes more than {MOST_COMBINATIONS} configs");
                return Err(self.source.error(
                    Some(key.span()),
                    &message,
                    "vary fewer keys at a time",
                ));
            }
            let labels = labels(key.get_ref(), &values);
            let varied = all.iter().flat_map(|(name, table)| {
                values
                    .iter()
                    .zip(&labels)
                    .map(|(value, label)| {
                        let mut table = table.clone();
                        overlay(&mut table, DeTable::from_iter([(key.clone(), value.clone())]));
                        (format!("{}-{label}", name.clone()), table)
                    })
                    .collect::<Vec<_>>()
            });
            all = varied.collect();
        }
        let finish = |(name, mut own): (String, DeTable<'a>)| {
            let files = [files.clone(), self.read_files(&mut own)?].concat();
            Ok(Expanded { name, table: Spanned::new(table.span(), own), files })
        };
        all.into_iter().map(finish).collect()
    }

    /// A table with the keys of those that it extends.
    fn inherited(
        &self,
        table: &DeTable<'a>,
        depth: usize,
        files: &mut Vec<PathBuf>,
    ) -> Result<DeTable<'a>, LoadError> {
        let mut own = table.clone();
        for (file_key, key) in FILE_KEYS {
            if let Some(file) = own.get(file_key).filter(|_| own.contains_key(key)) {
                let message = format!("the config has both `{key}` and `{file_key}`");
                return Err(self.source.error(Some(file.span()), &message, "keep one"));
            }
        }
        let Some(named) = own.remove("extends") else { return Ok(own) };
        let (name, span) = (self.source.text_of("extends", &named)?, named.span());
        let fault = |message: &str, remedy: &str| {
            Err(self.source.error(Some(span.clone()), message, remedy))
        };
        let mut base = match self.siblings.iter().find(|(other, _)| *other == name) {
            _ if depth == MOST_ANCESTORS => {
                return fault(&format!("`{name}` comes to extend itself"), "break the circle");
            }
            Some((_, parent)) => self.inherited(parent.get_ref(), depth + 1, files)?,
            None if name.contains(['/', '\\']) => {
                let remedy = "put the two files in one folder, since the paths in a config are relative to its own";
                return fault(&format!("`{name}` is in another folder"), remedy);
            }
            None => match self.in_file_beside(&name, span.clone(), depth, files)? {
                Some(base) => base,
                None => {
                    let nearest =
                        suggest(&name, self.siblings.iter().map(|(name, _)| name.as_str()));
                    let remedy = nearest.map_or(
                        "name a config in pi-eval.toml, or a .toml file".to_owned(),
                        |it| format!("did you mean `{it}`?"),
                    );
                    return fault(&format!("`{name}` names no config"), &remedy);
                }
            },
        };
        overlay(&mut base, own);
        Ok(base)
    }

    /// The keys of a config in a file beside this one. Faults in them are placed at `span`.
    fn in_file_beside(
        &self,
        name: &str,
        span: Range<usize>,
        depth: usize,
        files: &mut Vec<PathBuf>,
    ) -> Result<Option<DeTable<'a>>, LoadError> {
        let is_file = name.to_lowercase().ends_with(".toml");
        let path =
            self.source.path.with_file_name(if is_file { name } else { crate::PROJECT_FILE });
        if !is_file && (path == self.source.path || !path.is_file()) {
            return Ok(None);
        }
        let source = TomlSource {
            path: self.arenas.0.alloc(path.clone()),
            text: self.arenas.1.alloc(read_text(&path)?),
        };
        let top = source.parse()?;
        let siblings = if is_file {
            vec![(name.to_owned(), top)]
        } else {
            named_tables(&source, top.get_ref())?
        };
        let Some((_, table)) = siblings.iter().find(|(other, _)| other == name) else {
            return Ok(None);
        };
        let found = Family { source: &source, siblings: &siblings, arenas: self.arenas }
            .inherited(table.get_ref(), depth + 1, files)?;
        files.push(path);
        Ok(Some(moved(found, &span)))
    }

    /// Each key of `vary` with its values, in the order written.
    fn axes(&self, vary: &Spanned<DeValue<'a>>) -> Result<Vec<Axis<'a>>, LoadError> {
        let fault = |span, message: &str| {
            self.source.error(
                Some(span),
                message,
                "write vary = { model = [\"small\", \"large\"] }",
            )
        };
        let table = vary.get_ref().as_table().filter(|table| !table.is_empty());
        let mut axes = Vec::new();
        for (key, values) in
            table.ok_or_else(|| fault(vary.span(), "`vary` must be a table of lists"))?
        {
            let listed = values
                .get_ref()
                .as_array()
                .filter(|it| !it.is_empty() && !KEYS[..2].contains(&&**key.get_ref()));
            let listed = listed.ok_or_else(|| {
                fault(
                    values.span(),
                    &format!(
                        "`{}` in `vary` must be a setting with a list of values",
                        key.get_ref()
                    ),
                )
            })?;
            axes.push((key.clone(), listed.to_vec()));
        }
        axes.sort_by_key(|(key, _)| key.span().start);
        Ok(axes)
    }

    /// Puts each file's text in place of its name, and returns the files.
    fn read_files(&self, table: &mut DeTable<'a>) -> Result<Vec<PathBuf>, LoadError> {
        let mut files = Vec::new();
        for (file_key, key) in FILE_KEYS {
            let Some(named) = table.remove(file_key) else { continue };
            let path = self.source.path.with_file_name(self.source.text_of(file_key, &named)?);
            let fault = |why: &str, remedy| {
                self.source.error(
                    Some(named.span()),
                    &format!("`{file_key}` is {}: {why}", path.display()),
                    remedy,
                )
            };
            let text = read_text(&path).map_err(|error| {
                fault(&error.problems[0].message, "paths are relative to the config's file")
            })?;
            let text = unix_lines(text.into()).trim_end().to_owned();
            if text.is_empty() {
                return Err(fault("the file is empty", "save the text in it, or remove the key"));
            }
            table.insert(
                Spanned::new(named.span(), key.into()),
                Spanned::new(named.span(), DeValue::String(text.into())),
            );
            files.push(path);
        }
        Ok(files)
    }
}

type Axis<'a> = (Spanned<std::borrow::Cow<'a, str>>, Vec<Spanned<DeValue<'a>>>);

/// The tables under a project file's `config`, in the order written.
pub(crate) fn named_tables<'a>(
    source: &TomlSource,
    project: &DeTable<'a>,
) -> Result<Vec<(String, Spanned<DeTable<'a>>)>, LoadError> {
    let table_of = |value: &Spanned<DeValue<'a>>| {
        let remedy = "start each config with a heading such as [config.baseline]";
        let table =
            value.get_ref().as_table().map(|table| Spanned::new(value.span(), table.clone()));
        table.ok_or_else(|| source.error(Some(value.span()), "a config needs a name", remedy))
    };
    let Some(configs) = project.get("config") else { return Ok(Vec::new()) };
    let mut named = Vec::from_iter(table_of(configs)?.into_inner());
    named.sort_by_key(|(name, _)| name.span().start);
    named.iter().map(|(name, value)| Ok((name.get_ref().to_string(), table_of(value)?))).collect()
}

/// Lays keys over those of `base`. Tables, such as `headers`, are joined key by key.
fn overlay<'a>(base: &mut DeTable<'a>, own: DeTable<'a>) {
    for (key, mut value) in own {
        let name = &**key.get_ref();
        for (one, other) in
            FILE_KEYS.into_iter().filter(|(one, other)| name == *one || name == *other)
        {
            base.remove(if name == one { other } else { one });
        }
        // A key that is set is no longer varied.
        if let Some(DeValue::Table(axes)) = base.get_mut("vary").map(Spanned::get_mut)
            && axes.remove(name).is_some()
            && axes.is_empty()
        {
            base.remove("vary");
        }
        if let (Some(DeValue::Table(mut below)), DeValue::Table(above)) =
            (base.remove(name).map(Spanned::into_inner), value.get_mut())
        {
            overlay(&mut below, std::mem::take(above));
            *above = below;
        }
        base.insert(key, value);
    }
}

/// A table from another file, as if its keys stood at `span`.
fn moved<'a>(table: DeTable<'a>, span: &Range<usize>) -> DeTable<'a> {
    let entry = |(key, value): (Spanned<_>, Spanned<_>)| {
        (
            Spanned::new(span.clone(), key.into_inner()),
            Spanned::new(span.clone(), value.into_inner()),
        )
    };
    table.into_iter().map(entry).collect()
}

/// What each value adds to a config's name: itself if it is a short word, or else the key and its number.
fn labels(key: &str, values: &[Spanned<DeValue>]) -> Vec<String> {
    let spelled = |value: &Spanned<DeValue>| {
        let text = match value.get_ref() {
            DeValue::String(path) if key.ends_with("_file") => {
                Path::new(&**path).file_stem()?.to_str()?.to_owned()
            }
            DeValue::String(text) => text.rsplit('/').next()?.replace(':', "-"),
            DeValue::Integer(number) => number.to_string(),
            DeValue::Float(number) => number.to_string(),
            DeValue::Boolean(flag) => flag.to_string(),
            _ => return None,
        };
        let is_plain =
            text.chars().all(|letter| letter.is_alphanumeric() || "._-".contains(letter));
        (is_plain && (1..=LONGEST_LABEL).contains(&text.len())).then_some(text)
    };
    let words = values.iter().map(spelled).collect::<Option<Vec<_>>>();
    let numbered = || {
        (1..=values.len())
            .map(|number| format!("{}{number}", key.trim_end_matches("_file")))
            .collect()
    };
    words
        .filter(|words| HashSet::<&String>::from_iter(words).len() == words.len())
        .unwrap_or_else(numbered)
}
