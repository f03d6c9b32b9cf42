//! Reads a task's `messages`, `tools`, `followups` and `max_turns`.

use std::collections::BTreeMap;

use pi_eval_core::text::excerpt;
use pi_eval_core::{Diagnostic, Message, Role, Tool};

use crate::action::Written;
use crate::keys::not_among;
use crate::limits::MAX_TURNS;
use crate::node::Node;

/// The system prompt, if the list opens with one, and the turns.
pub(crate) fn messages(list: &Node) -> Result<(Option<String>, Vec<Message>), Diagnostic> {
    let (mut system, mut turns) = (None, Vec::new());
    for (index, item) in list.items().iter().enumerate() {
        only_keys(item, "messages", &["role", "content"])?;
        let content = content(required(item, "content", "a message")?)?;
        match required(item, "role", "a message")?.text("role")?.to_lowercase().as_str() {
            "user" | "human" => turns.push(Message { role: Role::User, content }),
            "assistant" => turns.push(Message { role: Role::Assistant, content }),
            "system" | "developer" if index == 0 => system = Some(content),
            other => {
                let message = format!("a message here cannot have the role `{}`", excerpt(other));
                let remedy = "use `user` or `assistant`; only the first message may be `system`";
                return Err(Diagnostic::new("messages", message, remedy).at(item.line));
            }
        }
    }
    Ok((system, turns))
}

/// Text, or a list of text parts as the chat APIs write them.
fn content(node: &Node) -> Result<String, Diagnostic> {
    let is_picture =
        |part: &&Node| ["image_url", "image", "source"].iter().any(|it| part.get(it).is_some());
    if let Some(picture) = node.items().iter().find(is_picture) {
        let remedy = "name it in the task's `images`, which go with the last message";
        return Err(
            Diagnostic::new("messages", "a message holds a picture", remedy).at(picture.line)
        );
    }
    let parts = node.items().iter().map(|part| part.get("text").unwrap_or(part).text("content"));
    Ok(parts.collect::<Result<Vec<_>, _>>()?.join("\n"))
}

/// Texts, of which blank ones are left out, as a table has them in rows with fewer.
pub(crate) fn texts(list: &Node, key: &str) -> Result<Vec<String>, Diagnostic> {
    let items = list.items().iter().filter(|item| !item.is_null());
    let mut texts: Vec<_> =
        items.map(|item| item.text(key).map(str::to_owned)).collect::<Result<_, _>>()?;
    texts.retain(|text| !text.trim().is_empty());
    Ok(texts)
}

pub(crate) fn max_turns(value: &Node) -> Result<u32, Diagnostic> {
    let count = value.scalar().and_then(|text| text.trim().parse().ok());
    count.filter(|count| (1..=MAX_TURNS).contains(count)).ok_or_else(|| {
        value.mistyped("max_turns", &format!("a whole number from 1 to {MAX_TURNS}"), "correct it")
    })
}

/// The tools, and by name what they do. Either all do something, or none.
pub(crate) fn tools(list: &Node) -> Result<(Vec<Tool>, BTreeMap<String, Written>), Diagnostic> {
    let (mut tools, mut actions) = (Vec::new(), BTreeMap::new());
    for item in list.items() {
        let function = item.get("function").unwrap_or(item);
        let tool = tool(function)?;
        if let Some(action) = Written::of(item)?.or(Written::of(function)?) {
            actions.insert(tool.name.clone(), action);
        }
        tools.push(tool);
    }
    let idle = tools.iter().zip(list.items()).find(|(tool, _)| !actions.contains_key(&tool.name));
    if let Some((tool, item)) = idle.filter(|_| !actions.is_empty()) {
        let message = format!("the tool `{}` returns nothing, unlike others", excerpt(&tool.name));
        return Err(
            Diagnostic::new("tools", message, "give it a `result` or a `command`").at(item.line)
        );
    }
    Ok((tools, actions))
}

fn tool(node: &Node) -> Result<Tool, Diagnostic> {
    let known = ["name", "description", "parameters", "input_schema", "type"];
    only_keys(node, "tools", &[&known[..], &Written::KEYS].concat())?;
    let schema = node.get("parameters").or(node.get("input_schema"));
    let parameters =
        schema.map(|schema| schema.map("parameters").map(|_| schema.json())).transpose()?;
    Ok(Tool {
        name: required(node, "name", "a tool")?.text("name")?.to_owned(),
        description: node
            .get("description")
            .map(|text| text.text("description").map(str::to_owned))
            .transpose()?,
        parameters: parameters.unwrap_or_else(Tool::no_parameters),
    })
}

fn only_keys(item: &Node, list: &str, known: &[&str]) -> Result<(), Diagnostic> {
    let remedy = format!("give each item a `{}` and a `{}`", known[0], known[1]);
    let entries = item.entries().ok_or_else(|| item.mistyped(list, "a list of maps", &remedy))?;
    let unknown = entries.iter().find(|(key, value)| !value.is_null() && !known.contains(&&**key));
    unknown.map_or(Ok(()), |(key, value)| Err(not_among(key, known).at(value.line)))
}

fn required<'n, 'a>(
    item: &'n Node<'a>,
    key: &str,
    owner: &str,
) -> Result<&'n Node<'a>, Diagnostic> {
    item.get(key).ok_or_else(|| {
        Diagnostic::new("missing", format!("{owner} has no `{key}`"), "add it").at(item.line)
    })
}
