//! The Berkeley Function Calling Leaderboard, whose tools need changes and whose keys are in another file.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use pi_eval_core::Diagnostic;
use pi_eval_core::file::{decode, read_bytes};
use pi_eval_core::text::excerpt;

use crate::format::json;
use crate::node::{Data, Node};

/// The folder, beside the questions, that has a file of keys under the same name.
pub(crate) const KEY_FOLDER: &str = "possible_answer";

/// Each type as BFCL names it, and as JSON Schema does.
const TYPES: [(&str, &str); 10] = [
    ("dict", "object"),
    ("object", "object"),
    ("float", "number"),
    ("number", "number"),
    ("tuple", "array"),
    ("array", "array"),
    ("any", "string"),
    ("string", "string"),
    ("integer", "integer"),
    ("boolean", "boolean"),
];

/// Turns the records of such a file into tasks, and gives the file of keys that was read.
pub(crate) fn rewrite_bfcl(
    records: &mut [Node],
    path: &Path,
) -> Result<Option<PathBuf>, Diagnostic> {
    let is_bfcl = |record: &Node| {
        let turns = record.get("question").map_or(&[][..], Node::items);
        record.get("function").is_some() && matches!(turns, [Node { data: Data::List(_), .. }, ..])
    };
    if !records.first().is_some_and(is_bfcl) {
        return Ok(None);
    }
    let name = path.file_name().unwrap_or_default();
    let wants_no_call = name.to_string_lossy().contains("irrelevance");
    let key_file = (!wants_no_call).then(|| path.with_file_name(KEY_FOLDER).join(name));
    let keys = key_file.as_deref().map(keys).transpose()?;
    for record in records {
        record.data = task(record, keys.as_ref()).map_err(|fault| fault.at(record.line))?;
    }
    Ok(key_file)
}

fn keys(path: &Path) -> Result<HashMap<String, Node<'static>>, Diagnostic> {
    let bytes = read_bytes(path).map_err(|fault| {
        let message = format!("the keys should be in {}, but {}", path.display(), fault.message);
        Diagnostic::new("read", message, format!("keep the folder `{KEY_FOLDER}` beside this file"))
    })?;
    let placed = |fault: Diagnostic| fault.in_file(path.display());
    let text = decode(&bytes).map_err(placed)?;
    let rows = json::documents(&text).map_err(placed)?.nodes;
    let key = |row: &Node| {
        Some((row.get("id")?.scalar()?.to_owned(), row.get("ground_truth")?.to_owned()))
    };
    Ok(rows.iter().filter_map(key).collect())
}

fn task<'a>(
    record: &Node<'a>,
    keys: Option<&HashMap<String, Node<'static>>>,
) -> Result<Data<'a>, Diagnostic> {
    let unsupported = |what: &str| {
        Diagnostic::new("layout", what, "use one of BFCL's single-turn files for Python")
    };
    let node = |data| Node { line: record.line, data };
    let (Some(id), Some([messages])) = (record.get("id"), record.get("question").map(Node::items))
    else {
        return Err(unsupported("this row has no id, or is not one turn"));
    };
    let mut tools = record.get("function").map_or(Vec::new(), |tools| tools.items().to_vec());
    for (key, value) in tools.iter_mut().flat_map(Node::entries_mut) {
        match &**key {
            "name" => value.data = Data::Text(sendable(value.text(key)?).into()),
            "parameters" => retype(value)
                .map_err(|name| unsupported(&format!("`{name}` is no type of JSON")))?,
            // What a function returns is not sent.
            "response" => value.data = Data::Null,
            _ => {}
        }
    }
    let mut calls = match keys.map(|keys| keys.get(&*id.spelled())) {
        None => Vec::new(),
        Some(Some(calls)) => calls.items().to_vec(),
        Some(None) => {
            let message = format!("`{KEY_FOLDER}` has no key for `{}`", excerpt(&id.spelled()));
            return Err(Diagnostic::new("layout", message, "take both files from one release"));
        }
    };
    calls
        .iter_mut()
        .flat_map(Node::entries_mut)
        .for_each(|(name, _)| *name = Cow::Owned(sendable(name)));
    let fields = [
        ("id", id.clone()),
        ("messages", messages.clone()),
        ("tools", node(Data::List(tools))),
        ("grader", Node::of_text(record.line, "calls")),
        ("calls", node(Data::List(calls))),
    ];
    Ok(Data::Map(fields.into_iter().map(|(key, value)| (key.into(), value)).collect()))
}

/// Most APIs forbid a dot in a tool's name.
fn sendable(name: &str) -> String {
    name.replace('.', "_")
}

/// Gives a schema JSON's types, or else the name of one that has no counterpart.
fn retype(schema: &mut Node) -> Result<(), String> {
    for (key, value) in schema.entries_mut() {
        match &**key {
            "type" => {
                let known = TYPES.iter().find(|(theirs, _)| value.scalar() == Some(theirs));
                value.data = Data::Text(
                    known.ok_or_else(|| excerpt(&value.spelled()).to_string())?.1.into(),
                );
            }
            "items" => retype(value)?,
            "properties" => value.entries_mut().iter_mut().try_for_each(|(_, it)| retype(it))?,
            _ => {}
        }
    }
    Ok(())
}
