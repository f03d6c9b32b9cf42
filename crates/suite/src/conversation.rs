//! Reads a task's `messages` and `tools`.

use pi_eval_core::text::excerpt;
use pi_eval_core::{Diagnostic, Message, Role, Tool};

use crate::keys::not_among;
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
    let parts = node.items().iter().map(|part| part.get("text").unwrap_or(part).text("content"));
    Ok(parts.collect::<Result<Vec<_>, _>>()?.join("\n"))
}

pub(crate) fn tools(list: &Node) -> Result<Vec<Tool>, Diagnostic> {
    list.items().iter().map(|item| tool(item.get("function").unwrap_or(item))).collect()
}

fn tool(node: &Node) -> Result<Tool, Diagnostic> {
    only_keys(node, "tools", &["name", "description", "parameters", "input_schema", "type"])?;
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
