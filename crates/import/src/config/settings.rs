//! What providers, prompts and tests set on a request. A task can hold the tools; all else is named.
//!
//! Only the names of settings are shown, as a value may be a key.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::Omission;
use super::files::{Files, SCHEME, dereferenced};
use super::transform;
use crate::json::{items, text_of};

/// A test's `options` that are promptfoo's own. It sends any other to the provider.
const OWN_OPTIONS: &str = "prefix suffix transform postprocess transformVars storeOutputAs provider \
    rubricPrompt factuality disableVarExpansion disableConversationVar disableDefaultAsserts runSerially";
const TOOL_KEYS: [&str; 2] = ["tools", "functions"];
/// The starts of the ids of providers that are the user's own application.
const APPLICATIONS: [&str; 8] =
    ["http", "ws", "file:", "exec:", "python:", "golang:", "ruby:", "webhook:"];

/// What every test inherits.
#[derive(Default)]
pub(super) struct Shared {
    tools: Vec<Value>,
    /// The field of the reply's JSON that the providers' `transform` picks.
    pub field: Option<Vec<String>>,
}

impl Shared {
    /// `prompt` is the chosen prompt's `config`.
    pub fn of(config: &Value, prompt: &Value, files: &Files, omitted: &mut Vec<Omission>) -> Self {
        let (mut shared, providers) = (Self::default(), providers(config, files, omitted));
        let common = |get: &dyn Fn(&Value) -> Value| {
            let first = get(&providers.first()?.1);
            providers.iter().all(|(_, other)| get(other) == first).then_some(first)
        };
        let is_model =
            |(id, _): &(String, Value)| !APPLICATIONS.iter().any(|it| id.starts_with(it));
        let code = common(&|it| it["transform"].clone()).filter(|_| providers.iter().all(is_model));
        shared.field = code.as_ref().and_then(transform::field);
        let shares_tools = common(&|it| json!(TOOL_KEYS.map(|key| &it["config"][key]))).is_some();
        for (id, provider) in &providers {
            let owner =
                format!("the provider {}'s", shown(provider["label"].as_str().unwrap_or(id)));
            if !provider["transform"].is_null() && shared.field.is_none() {
                let why = "it is code, so the assertions read the reply as it comes, and may fail a right one";
                omitted.push((format!("{owner} `transform`"), why.to_owned()));
            }
            for key in ["prompts", "inputs"].into_iter().filter(|key| !provider[key].is_null()) {
                omitted
                    .push((format!("{owner} `{key}`"), "every config is asked every task".into()));
            }
            let tools = carried(&owner, &provider["config"], shares_tools, files, omitted);
            shared.tools = tools.unwrap_or(shared.tools);
        }
        shared.tools =
            carried("the prompt's", prompt, true, files, omitted).unwrap_or(shared.tools);
        shared
    }

    /// The tools of a test with these `options`.
    pub fn tools(&self, options: &Value, files: &Files, omitted: &mut Vec<Omission>) -> Vec<Value> {
        let mut sent = options.as_object().cloned().unwrap_or_default();
        sent.retain(|key, _| !OWN_OPTIONS.split(' ').any(|own| own == key));
        carried("a test's", &sent.into(), true, files, omitted)
            .unwrap_or_else(|| self.tools.clone())
    }
}

/// Each provider's id and its entry, in whichever way they are written.
fn providers(config: &Value, files: &Files, omitted: &mut Vec<Omission>) -> Vec<(String, Value)> {
    let mut found = Vec::new();
    let lists = ["providers", "targets"].map(|key| items(dereferenced(&config[key], config)));
    for written in lists.into_iter().flatten().map(|it| dereferenced(it, config)) {
        let is_data = |it: &&str| {
            it.starts_with(SCHEME) && [".yaml", ".yml", ".json"].iter().any(|end| it.ends_with(end))
        };
        let read =
            written.as_str().filter(is_data).map(|reference| (reference, files.value(reference)));
        let entries = match read {
            Some((reference, Err(fault))) => {
                omitted.push((format!("the settings in {reference}"), fault.message.to_string()));
                Value::Null
            }
            Some((_, Ok(entries))) => entries,
            None => written.clone(),
        };
        for entry in items(&entries) {
            match entry
                .as_object()
                .filter(|it| !it.contains_key("id") && it.values().all(Value::is_object))
            {
                Some(by_id) => found.extend(by_id.clone()),
                None if entry.is_object() => found.push((text_of(&entry["id"]), entry.clone())),
                None => found.push((text_of(entry), Value::Null)),
            }
        }
    }
    for (_, entry) in found.iter_mut().filter(|(_, entry)| entry["config"].is_object()) {
        entry["config"] = dereferenced(&entry["config"], config).clone();
    }
    found
}

/// An id may be an address, with a key in it.
fn shown(name: &str) -> &str {
    name.split_once("://")
        .filter(|(scheme, _)| *scheme != "file")
        .map_or(name, |(scheme, _)| scheme)
}

/// The tools among these settings, if there are any that a task can hold. The rest are named.
fn carried(
    owner: &str,
    settings: &Value,
    keeps_tools: bool,
    files: &Files,
    omitted: &mut Vec<Omission>,
) -> Option<Vec<Value>> {
    if settings.is_string() {
        omitted.push((
            format!("{owner} `config`"),
            "it is in a file of its own, which is not read".into(),
        ));
    }
    let (mut tools, mut left) = (None::<Vec<_>>, BTreeMap::<_, Vec<_>>::new());
    for (key, value) in settings.as_object().into_iter().flatten() {
        let why = match &**key {
            "tools" | "functions" if keeps_tools => match definitions(value, files, omitted) {
                Ok(more) => {
                    tools.get_or_insert_default().extend(more);
                    continue;
                }
                Err(why) => why,
            },
            "tools" | "functions" => {
                "the providers differ in them; give each config its `tools`".into()
            }
            "functionToolCallbacks" => {
                "it is code; give each tool a `result` or a `command`".into()
            }
            _ if key.starts_with("api") || ["url", "headers"].contains(&&**key) => {
                "a config says how its server is reached".into()
            }
            "repeat" => "use --reps".into(),
            "temperature" | "max_tokens" | "seed" => "a config takes the same key".into(),
            _ => "set the like in a config, where `extra_body` takes any field of a request".into(),
        };
        left.entry(why).or_default().push(format!("`{key}`"));
    }
    omitted.extend(
        left.into_iter()
            .map(|(why, keys): (String, _)| (format!("{owner} {}", keys.join(", ")), why)),
    );
    tools
}

/// Functions as OpenAI, Anthropic or Google take them, in our form.
fn definitions(
    written: &Value,
    files: &Files,
    omitted: &mut Vec<Omission>,
) -> Result<Vec<Value>, String> {
    let mut tools = Vec::new();
    for entry in items(written) {
        let read =
            entry.as_str().map(|it| files.value(it).map_err(|fault| fault.message)).transpose()?;
        let listed = items(read.as_ref().unwrap_or(entry)).iter();
        let listed = listed
            .flat_map(|it| it.get("functionDeclarations").map_or(std::slice::from_ref(it), items));
        for tool in listed.map(|it| it.get("function").unwrap_or(it)) {
            let is_function =
                tool["type"].as_str().is_none_or(|it| ["function", "custom"].contains(&it));
            if !is_function || !tool["name"].is_string() {
                return Err("one of them is a vendor's own tool, and no function".into());
            }
            if tool["strict"] == true {
                omitted.push((
                    "a tool's `strict`".into(),
                    "it would hide the model's mistakes".into(),
                ));
            }
            if tool.to_string().contains("{{") {
                return Err("they hold a template".into());
            }
            let schema = tool.get("parameters").or(tool.get("input_schema"));
            let fields = [
                ("name", tool.get("name")),
                ("description", tool.get("description")),
                ("parameters", schema),
            ];
            let fields = fields
                .into_iter()
                .filter_map(|(key, value)| Some((key.to_owned(), value?.clone())));
            tools.push(Map::from_iter(fields).into());
        }
    }
    Ok(tools)
}
