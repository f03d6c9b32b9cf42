//! The JSON Schema of a suite file, for editors.

use pi_eval_grader::{FieldKind, GRADERS};
use serde_json::{Map, Value, json};

use crate::document::HEADER_KEYS;
use crate::keys::{self, TABLE_KEYS};

/// The JSON Schema of a suite in JSON, YAML or TOML.
pub fn schema() -> Value {
    let in_defaults = keys::task_keys()
        .filter(|key| *key != "id")
        .map(|key| (key, json!({"$ref": format!("#/definitions/task/properties/{key}")})));
    let mut schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "pi-eval suite",
        "anyOf": [object(HEADER_KEYS.iter().map(|key| (*key, header_key(key)))), list_of("task")],
        "definitions": {
            "task": object(keys::task_keys().map(|key| (key, task_key(key)))),
            "defaults": object(in_defaults.chain(TABLE_KEYS.iter().map(|key| (*key, task_key(key))))),
            "scalar": {"type": ["string", "number", "boolean"]},
            "message": {
                "type": "object",
                "required": ["role", "content"],
                "properties": {"role": {"enum": ["system", "user", "assistant"]}, "content": {"type": ["string", "array"]}},
            },
            "tool": {
                "type": "object",
                "properties": {
                    "name": {"type": "string"},
                    "description": {"type": "string"},
                    "parameters": {"type": "object"},
                    "result": {"description": "What the tool always returns."},
                    "command": {"type": ["string", "array"], "description": "A program that gets the arguments as JSON on standard input, and prints the result."},
                    "inputs": {"type": ["string", "array"], "description": "Files and folders that `command` reads, besides those that it or its script names."},
                    "timeout": {"type": "number", "description": "The seconds that `command` may take. Default 30."},
                    "memory": {"type": "number", "description": "The MiB that `command` may hold. Default 2048."},
                },
            },
        },
    });
    schema.sort_all_objects();
    schema
}

fn object<'a>(properties: impl Iterator<Item = (&'a str, Value)>) -> Value {
    let properties: Map<String, Value> =
        properties.map(|(key, schema)| (key.to_owned(), schema)).collect();
    json!({"type": "object", "additionalProperties": false, "properties": properties})
}

fn list_of(definition: &str) -> Value {
    json!({"type": "array", "items": {"$ref": format!("#/definitions/{definition}")}})
}

fn of_type(types: &[&str]) -> Value {
    json!({"type": types})
}

fn described(mut schema: Value, description: &str) -> Value {
    schema["description"] = description.into();
    schema
}

fn header_key(key: &str) -> Value {
    let text = of_type(&["string"]);
    match key {
        "name" => described(text, "The suite's name. Default: the file's."),
        "include" => described(
            json!({"type": ["string", "array"], "items": text}),
            "Files and folders, relative to this file, or built-in suites, whose tasks join this one.",
        ),
        "defaults" => described(
            json!({"allOf": [{"$ref": "#/definitions/defaults"}]}),
            "Values for tasks, here and included, that lack them.",
        ),
        "tasks" => described(list_of("task"), "The tasks."),
        "truncated" => described(
            json!({"enum": ["missing", "fail"]}),
            "What a reply cut by the token cap counts as. Default `missing`.",
        ),
        _ => described(json!({}), "For people and editors; pi-eval ignores it."),
    }
}

fn task_key(key: &str) -> Value {
    let text = of_type(&["string"]);
    let label = of_type(&["string", "number"]);
    let (schema, description) = match key {
        "id" => {
            (label, "Names the task in answer files and reports. Default: made from the prompt.")
        }
        "prompt" => (text, "What the user says."),
        "messages" => {
            (list_of("message"), "A conversation that ends with the user, or that `prompt` ends.")
        }
        "system" => (text, "The system prompt."),
        "tools" => (list_of("tool"), "The functions that the model may call."),
        "images" => (
            json!({"type": ["string", "array"], "items": text}),
            "Pictures that are sent with the prompt: files, relative to this one, or data URLs.",
        ),
        "followups" => (
            json!({"type": ["string", "array"], "items": text}),
            "More user turns, each sent after the model's reply. The last reply is graded.",
        ),
        "max_turns" => (
            json!({"type": "integer", "minimum": 1, "maximum": crate::limits::MAX_TURNS}),
            "The most model calls for one reply. Default 10.",
        ),
        "category" => (label, "A label for breaking results down."),
        "cluster" => (label, "A label shared by tasks from one source."),
        "must_pass" => (of_type(&["boolean"]), "Whether a gate fails when this task does."),
        "gold" => (json!({}), "A reply that must pass, or a list of them."),
        "decoys" => (json!({}), "Replies that must fail."),
        "derive" => {
            (label, "An expression that recomputes the key, such as round(57 * 0.85 * 1.08, 2).")
        }
        "meta" => (of_type(&["object"]), "Your own data."),
        "workspace" => (text, "The folder that an agent gets a copy of. {id} is the task's id."),
        "repo" => (text, "In place of `workspace`: a git repository's folder or address."),
        "commit" => (text, "The commit of `repo` that the agent starts from."),
        "setup" => (
            json!({"type": ["string", "array"], "items": text}),
            "Shell lines that prepare the starting folder. They run once, with the network.",
        ),
        "env" => (
            json!({"type": "object", "additionalProperties": {"$ref": "#/definitions/scalar"}}),
            "Variables for the set-up, the agent and the oracle.",
        ),
        "must_use" => (
            json!({"type": ["string", "array"], "items": text}),
            "Skills, MCP servers or server.tool names that the agent must invoke.",
        ),
        "must_not_use" => {
            (json!({"type": ["string", "array"], "items": text}), "Those that it must not invoke.")
        }
        "oracle" => (
            json!({"type": ["string", "array"], "items": text}),
            "Hidden files, and folders whose contents are laid over the agent's work.",
        ),
        "template" => (text, "Makes each prompt from a row's columns, written as {column}."),
        "columns" => (
            json!({"type": "object", "additionalProperties": {"type": ["string", "array"], "items": text}}),
            "The heading, or headings, of the column that holds each field of a table.",
        ),
        "first_option" => {
            (json!({"enum": [0, 1]}), "The number that a table's keys give to the first option.")
        }
        "grader" => {
            let names =
                GRADERS.iter().map(|info| json!({"const": info.name, "description": info.doc}));
            (json!({"oneOf": names.collect::<Vec<_>>()}), "The name of the grader.")
        }
        _ => match keys::grader_field(key) {
            // Some graders take a list or an object.
            Some(field) if field.name == "expected" => (json!({}), field.doc),
            Some(field) => (field_kind(field.kind), field.doc),
            None => (json!({}), "From suites of the original pi-eval; kept in `meta`."),
        },
    };
    described(schema, description)
}

fn field_kind(kind: FieldKind) -> Value {
    match kind {
        FieldKind::Text => of_type(&["string", "number", "boolean"]),
        FieldKind::Number => of_type(&["number", "string"]),
        FieldKind::Bool => of_type(&["boolean"]),
        FieldKind::List => {
            json!({"type": ["array", "string", "number"], "items": {"$ref": "#/definitions/scalar"}})
        }
        FieldKind::Json => json!({}),
        FieldKind::Graders => list_of("task"),
    }
}
