//! Makes a [`Task`] from keys and values, and reports all that is wrong with them.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use pi_eval_core::{Diagnostic, Message, Role, Tool};
use pi_eval_grader::{FieldKind, Grader, Spec, SpecError};
use serde_json::{Map, Value};

use crate::action::{Action, Written};
use crate::answers::Answer;
use crate::digest::hex;
use crate::images::Picture;
use crate::keys::{self, ORIGINAL_KEYS, TABLE_KEYS};
use crate::node::{Data, Entry, Node, distinct_keys, value_of};
use crate::own_grader::OwnGrader;
use crate::programs::in_sandbox;
use crate::programs::oracle::HiddenTests;
use crate::required_uses::RequiredUses;
use crate::rows::layout::ColumnChoice;
use crate::task::Task;
use crate::trees::Trees;
use crate::workspace::{self, Reader, START_KEYS, Start};
use crate::{conversation, rows};

/// What the tasks of one file share.
pub(crate) struct Context<'a> {
    pub(crate) file: Arc<str>,
    pub(crate) dir: &'a Path,
    pub(crate) defaults: &'a [Entry<'a>],
    /// `None` if the suite may read no file.
    pub(crate) trees: Option<&'a Trees>,
    pub(crate) own_grader: Option<&'a OwnGrader>,
}

/// A task, and whether its id was made from its prompt.
pub(crate) struct Built {
    pub(crate) task: Task,
    pub(crate) id_is_made: bool,
}

#[derive(Default)]
struct Draft {
    id: Option<String>,
    prompt: Option<String>,
    system: Option<String>,
    opening: Option<String>,
    messages: Vec<Message>,
    images: Vec<String>,
    tools: Vec<Tool>,
    actions: BTreeMap<String, Written>,
    followups: Vec<String>,
    max_turns: Option<u32>,
    spec: Spec,
    category: Option<String>,
    cluster: Option<String>,
    must_pass: bool,
    gold: Vec<Answer>,
    decoys: Vec<Answer>,
    derive: Option<String>,
    meta: Map<String, Value>,
    required_uses: RequiredUses,
    start: Start,
    oracle: Vec<String>,
}

/// Checks defaults once, where they are written, so that a fault is not repeated for every task.
pub(crate) fn check_defaults(defaults: &[Entry]) -> Vec<Diagnostic> {
    let check = |(key, value): &Entry| match &**key {
        "id" => Err(Diagnostic::new(
            "unknown-key",
            "`id` cannot have a default",
            "give it in each task",
        )),
        "columns" => ColumnChoice::listed(value).map(drop),
        _ if TABLE_KEYS.contains(&&**key) => value.text(key).map(drop),
        _ => Draft::default().set(key, value),
    };
    let faults =
        defaults.iter().filter_map(|entry| check(entry).err().map(|fault| fault.at(entry.1.line)));
    faults.chain(distinct_keys(defaults).err()).collect()
}

pub(crate) fn task(
    line: usize,
    entries: &[Entry],
    context: &Context,
) -> Result<Built, Vec<Diagnostic>> {
    let own = |key: &str| {
        entries.iter().find(|(name, value)| name == key && !value.is_null()).map(|(_, value)| value)
    };
    let named = own("grader").or(value_of(context.defaults, "grader")).and_then(Node::scalar);
    let is_set =
        |key| own(key).or(value_of(context.defaults, key).filter(|_| named.is_none())).is_some();
    let has_workspace = is_set("workspace") || is_set("repo");
    let grader = if has_workspace { workspace::GRADER } else { named.unwrap_or_default() };
    let defaults = context.defaults.iter().filter(|(key, _)| {
        let is_overridden =
            !keys::is_joined(key) && own(key).is_some() || key == "grader" && has_workspace;
        !is_overridden && !TABLE_KEYS.contains(&&**key) && !keys::is_foreign(key, grader)
    });
    let mut draft = Draft::default();
    let mut faults: Vec<Diagnostic> = distinct_keys(entries).err().into_iter().collect();
    for (key, value) in defaults.chain(entries) {
        faults.extend(draft.set(key, value).err().map(|fault| fault.at(value.line)));
    }
    // After a fault, a missing prompt or key is most likely the same fault again.
    if faults.is_empty() {
        match draft.finish(line, context, &|key| own(key).map(|value| value.line)) {
            Ok(built) => return Ok(built),
            Err(incomplete) => faults = incomplete,
        }
    }
    let id = own("id").and_then(Node::scalar);
    Err(faults
        .into_iter()
        .map(|fault| fault.at(line).in_file(&context.file).for_task(id))
        .collect())
}

impl Draft {
    fn set(&mut self, key: &str, value: &Node) -> Result<(), Diagnostic> {
        let text =
            || value.text(key).map(|text| (!text.trim().is_empty()).then(|| text.to_owned()));
        let label = || {
            value
                .text(key)
                .map(|text| Some(text.trim()).filter(|text| !text.is_empty()).map(str::to_owned))
        };
        match key {
            _ if value.is_null() && keys::task_keys().any(|known| known == key) => {}
            "id" => self.id = label()?,
            "prompt" => self.prompt = text()?,
            "system" => self.system = text()?,
            "messages" => (self.opening, self.messages) = conversation::messages(value)?,
            "images" => self.images = conversation::texts(value, key)?,
            "tools" => (self.tools, self.actions) = conversation::tools(value)?,
            "followups" => self.followups = conversation::texts(value, key)?,
            "max_turns" => self.max_turns = Some(conversation::max_turns(value)?),
            "category" => self.category = label()?,
            "cluster" => self.cluster = label()?,
            "must_pass" => self.must_pass = value.flag(key)?,
            "gold" => self.gold = examples(value)?,
            "decoys" => self.decoys = examples(value)?,
            "derive" => self.derive = label()?,
            "must_use" | "must_not_use" => {
                self.required_uses.add(conversation::texts(value, key)?, key == "must_use")
            }
            _ if START_KEYS.contains(&key) => self.start.set(key, value)?,
            "oracle" => {
                let paths = value.items().iter().map(|item| item.text(key).map(str::to_owned));
                self.oracle = paths.collect::<Result<_, _>>()?;
            }
            "meta" => self.meta.extend(
                value.map(key)?.iter().map(|(name, value)| (name.to_string(), value.json())),
            ),
            _ => match keys::grader_field(key) {
                Some(field) => {
                    self.spec.set(key, setting(key, field.kind, value)).map_err(spec_fault)?
                }
                None if ORIGINAL_KEYS.contains(&key) => {
                    self.meta.extend([(key.to_owned(), value.json())])
                }
                None => return Err(unknown_key(key)),
            },
        }
        Ok(())
    }

    fn finish(
        mut self,
        line: usize,
        context: &Context,
        line_of: &dyn Fn(&str) -> Option<usize>,
    ) -> Result<Built, Vec<Diagnostic>> {
        let conversation = self.settle_conversation(line_of("system").is_some());
        let grader = self.grader(context, line_of);
        let grader = match (conversation, grader) {
            (Ok(()), Ok(grader)) => {
                let asked = self.followups.last().or(self.messages.last().map(|it| &it.content));
                in_sandbox(grader, context.dir).with_question(asked.map_or("", String::as_str))
            }
            (conversation, grader) => {
                return Err(conversation.err().into_iter().chain(grader.err()).collect());
            }
        };
        let images = self.pictures(context, line_of("images"))?;
        let actions = self
            .actions(context)
            .map_err(|fault| vec![line_of("tools").into_iter().fold(fault, Diagnostic::at)])?;
        let Draft {
            id,
            system,
            messages,
            tools,
            followups,
            max_turns,
            category,
            cluster,
            must_pass,
            required_uses,
            gold,
            decoys,
            derive,
            meta,
            ..
        } = self;
        let (id_is_made, id, file) = (id.is_none(), id.unwrap_or_default(), context.file.clone());
        let mut task = Task {
            id,
            system,
            messages,
            images,
            tools,
            actions,
            followups,
            max_turns,
            grader,
            category,
            cluster,
            must_pass,
            required_uses,
            gold,
            decoys,
            derive,
            meta,
            file,
            line,
        };
        if id_is_made {
            task.id = id_from_prompt(&task);
        }
        Ok(Built { task, id_is_made })
    }

    fn actions(&mut self, context: &Context) -> Result<BTreeMap<String, Action>, Diagnostic> {
        if self.actions.is_empty() && !self.tools.is_empty() && !self.followups.is_empty() {
            let message = "no follow-up can come after a call to a tool that returns nothing";
            return Err(Diagnostic::new(
                "tools",
                message,
                "give each tool a `result` or a `command`",
            ));
        }
        let settle = |(name, written): (String, Written)| {
            Ok((name, written.settle((context.dir, &context.file), context.trees)?))
        };
        std::mem::take(&mut self.actions).into_iter().map(settle).collect()
    }

    fn pictures(
        &self,
        context: &Context,
        line: Option<usize>,
    ) -> Result<Vec<Picture>, Vec<Diagnostic>> {
        let dir = context.trees.map(|_| context.dir);
        let (mut pictures, mut faults) = (Vec::new(), Vec::new());
        for written in &self.images {
            match Picture::new(written, dir) {
                Ok(picture) => pictures.push(picture),
                Err(fault) => faults.push(line.into_iter().fold(fault, Diagnostic::at)),
            }
        }
        if faults.is_empty() { Ok(pictures) } else { Err(faults) }
    }

    fn grader(
        &mut self,
        context: &Context,
        line_of: &dyn Fn(&str) -> Option<usize>,
    ) -> Result<Grader, Diagnostic> {
        let placed = |error: SpecError| {
            let line = error.field.as_deref().and_then(line_of);
            line.into_iter().fold(spec_fault(error), Diagnostic::at)
        };
        let fault = |message, remedy| Err(Diagnostic::new("workspace", message, remedy));
        let spec = std::mem::take(&mut self.spec);
        if let Some(name) = self.required_uses.contradiction() {
            let message = format!("`{name}` is in both `must_use` and `must_not_use`");
            return Err(Diagnostic::new("grader", message, "take it out of one"));
        }
        if self.start.is_empty() {
            return match self.oracle.is_empty() {
                true if spec == Spec::default() && !self.required_uses.is_empty() => {
                    Ok(RequiredUses::grader())
                }
                true if let (None, Some(own)) = (spec.grader(), context.own_grader) => Ok(own
                    .for_task(spec, self.messages.last().map_or("", |it| &it.content), &self.meta)),
                true => Grader::new(spec).map_err(placed),
                false => fault("the task has an `oracle` but no folder", "set `workspace`"),
            };
        }
        if spec.grader().is_some_and(|name| name != workspace::GRADER) {
            return fault("a task with a `workspace` is graded by its oracle", "remove `grader`");
        }
        let Context { trees, dir, .. } = *context;
        let reader = Reader { trees, dir, id: self.id.as_deref(), line_of, answers: Vec::new() };
        let files = reader.read(
            std::mem::take(&mut self.start),
            &self.oracle,
            &mut self.gold,
            &mut self.decoys,
        )?;
        Grader::oracle(spec, |settings| HiddenTests::new(settings, files)).map_err(placed)
    }

    /// Puts `prompt` after `messages`, and checks that the user speaks last.
    fn settle_conversation(&mut self, has_own_system: bool) -> Result<(), Diagnostic> {
        let fault = |message, remedy| Err(Diagnostic::new("prompt", message, remedy));
        if self.opening.is_some() {
            if has_own_system {
                return fault("the task has both `system` and a system message", "keep one");
            }
            self.system = self.opening.take();
        }
        match (self.prompt.take(), self.messages.last()) {
            (None, None) => fault("the task has no prompt", "set `prompt` or `messages`"),
            (None, Some(last)) if last.role != Role::User || last.content.trim().is_empty() => {
                fault(
                    "the conversation does not end with something that the user says",
                    "end it with a `user` message",
                )
            }
            (None, Some(_)) => Ok(()),
            (Some(_), Some(last)) if last.role == Role::User => fault(
                "the task has a `prompt`, and `messages` that end with the user's",
                "keep one",
            ),
            (Some(content), _) => {
                self.messages.reserve_exact(1);
                self.messages.push(Message { role: Role::User, content });
                Ok(())
            }
        }
    }
}

fn unknown_key(key: &str) -> Diagnostic {
    if TABLE_KEYS.contains(&key) {
        return keys::unknown_key(key, None, "put it under `defaults`");
    }
    let nearest =
        rows::field_meant_by(key).or_else(|| pi_eval_core::text::suggest(key, keys::task_keys()));
    keys::unknown_key(key, nearest, "remove it, or put your own data under `meta`")
}

fn spec_fault(error: SpecError) -> Diagnostic {
    Diagnostic::new("grader", error.message, error.remedy)
}

/// Gold answers or decoys. A map that is not a reply with tool calls or passages stands for its own JSON.
fn examples(value: &Node) -> Result<Vec<Answer>, Diagnostic> {
    let example = |item: &Node| match (item.get("tool_calls"), item.get("passages")) {
        (None, None) => Ok(Answer::saying(item.spelled().into_owned())),
        (calls, passages) => Answer::new(item.get("text"), calls, passages),
    };
    value.items().iter().map(example).collect()
}

/// A grader's setting, with scalars as typed wherever JSON's types do not matter.
fn setting(field: &str, kind: FieldKind, node: &Node) -> Value {
    match (kind, &node.data) {
        (FieldKind::Json, _) | (_, Data::Null) => node.json(),
        (_, Data::List(_) | Data::Map(_)) if field == "expected" => node.json(),
        (_, Data::Text(text) | Data::Bare(text)) => Value::from(&**text),
        (_, Data::List(items)) => items.iter().map(|item| setting(field, kind, item)).collect(),
        (_, Data::Map(entries)) => {
            let kind_of =
                |key: &str| keys::grader_field(key).map_or(FieldKind::Json, |field| field.kind);
            entries
                .iter()
                .map(|(key, value)| (key.to_string(), setting(key, kind_of(key), value)))
                .collect()
        }
    }
}

/// The prompt's first words and a hash, so that the id survives sorting and new rows.
pub(crate) fn id_from_prompt(task: &Task) -> String {
    let words = task.prompt().split(|letter: char| !letter.is_ascii_alphanumeric());
    let mut id = String::new();
    for word in words.filter(|word| (1..=12).contains(&word.len())).take(4) {
        id.extend([&word.to_ascii_lowercase(), "-"]);
    }
    id + &hex(task.prompt_digest())[..8]
}
