//! Few-shot examples: solved tasks that a config shows before the one that is asked.

use pi_eval_backends::Config;
use pi_eval_config::keys::Examples;
use pi_eval_core::text::excerpt;
use pi_eval_core::{Error, LoadError, Message, Role, Template};
use pi_eval_suite::{LoadOptions, Suite, Task};
use serde_json::{Value, json};

use crate::placeholders;

/// A task with the reply that solves it.
#[derive(Debug, Clone)]
struct Shot {
    task: Task,
    wording: String,
    reply: String,
}

/// Those that are shown, and one more to stand in for any that is itself the task.
#[derive(Debug, Clone, Default)]
pub(crate) struct Shots {
    all: Vec<Shot>,
    shown: usize,
    /// Whether they are earlier turns. Back ends that may take one message get them in it.
    are_turns: bool,
}

impl Shots {
    pub(crate) fn of(config: &Config, tasks: &[Task]) -> Result<Self, Error> {
        let Some(Examples { from, n }) = config.settings.prompting().examples else {
            return Ok(Self::default());
        };
        let options =
            LoadOptions { placed: placeholders::named_columns(config), ..LoadOptions::default() };
        let mut seen = std::collections::HashSet::new();
        let offered = Suite::load(&config.path(&from), &options).map_err(without_flags)?;
        let offered = offered.tasks.into_iter();
        let offered = offered.filter(|task| seen.insert(wording(task)));
        let all = offered.take(n.saturating_add(1)).map(|task| shot(config, task));
        let shots = Self {
            all: all.collect::<Result<_, _>>()?,
            shown: n,
            are_turns: config.settings.is_an_api(),
        };
        let is_short = |task: &Task| shots.before(task).count() < n;
        if shots.all.len() < n || tasks.iter().any(is_short) {
            let message = format!(
                "{} has too few tasks for {n} examples, as none is shown before itself",
                from.display()
            );
            return Err(config.invalid("examples", message, "lower `n`, or add tasks"));
        }
        shots.all.iter().try_for_each(|shot| check_parts(config, &shot.task, tasks))?;
        Ok(shots)
    }

    /// The examples for a task, which never include it.
    fn before(&self, task: &Task) -> impl Iterator<Item = &Shot> {
        let asked = (!self.all.is_empty()).then(|| wording(task));
        let is_other = move |shot: &&Shot| {
            Some(&shot.wording) != asked.as_ref() && !is_same_row(&shot.task, task)
        };
        self.all.iter().filter(is_other).take(self.shown)
    }

    /// Adds a task's examples to its messages. `asked` gives a prompt as this config words it.
    pub(crate) fn show(
        &self,
        task: &Task,
        messages: &mut Vec<Message>,
        asked: impl Fn(&Task) -> String,
    ) {
        let pairs = self.before(task).map(|shot| (asked(&shot.task), shot.reply.clone()));
        if self.are_turns {
            let turns =
                pairs.flat_map(|(asked, reply)| [(Role::User, asked), (Role::Assistant, reply)]);
            messages.splice(..0, turns.map(|(role, content)| Message { role, content }));
        } else if let Some(first) = messages.first_mut() {
            let examples = pairs
                .map(|(asked, reply)| format!("<example>\n{asked}\n\n{reply}\n</example>\n\n"));
            first.content.insert_str(0, &String::from_iter(examples));
        }
    }

    /// What they come to, for the config's identity.
    pub(crate) fn resolved(&self, asked: impl Fn(&Task) -> String) -> Value {
        let texts =
            Vec::from_iter(self.all.iter().map(|shot| [asked(&shot.task), shot.reply.clone()]));
        let digest = blake3::hash(json!(texts).to_string().as_bytes()).to_hex();
        json!((self.shown > 0).then(|| format!("{} ({})", self.shown, &digest[..16])))
    }
}

/// A prompt apart from its spacing and letter case.
fn wording(task: &Task) -> String {
    task.prompt().split_whitespace().map(str::to_lowercase).collect()
}

/// Whether a task was made from an example's own row, in other words, as `--template` does.
fn is_same_row(example: &Task, task: &Task) -> bool {
    let question = || example.prompt().lines().max_by_key(|line| line.len()).unwrap_or_default();
    example.line == task.line
        && example.grader.spec().expected() == task.grader.spec().expected()
        && task.prompt().contains(question().trim())
}

/// Flags are about the suite, so a remedy that names one must say where it goes for the examples.
fn without_flags(mut error: LoadError) -> LoadError {
    for problem in error.problems.iter_mut().filter(|it| it.remedy.contains("--")) {
        problem.remedy += ". Flags do not reach `examples`: take them from a file that includes \
            this one, with `columns`, `template` or `grader` in its `defaults`";
    }
    error
}

/// Refuses an example that would be shown without a part of it.
fn check_parts(config: &Config, example: &Task, tasks: &[Task]) -> Result<(), Error> {
    let unfit = |why: String, remedy| {
        let message = format!("the example `{}` {why}", excerpt(&example.id));
        Err(config.invalid("examples", message, remedy))
    };
    let template = Template::parse(&config.settings.prompting().template.unwrap_or_default());
    let is_lacking = |name: &&str| {
        example.column(name).is_none()
            && !tasks.is_empty()
            && tasks.iter().all(|task| task.column(name).is_some())
    };
    if let Some(name) = template.names().filter(|name| *name != "prompt").find(is_lacking) {
        return unfit(format!("has no `{name}` for the template"), "add that column");
    }
    let is_shared = |task: &Task| task.system == example.system;
    if example.system.is_some() && !tasks.is_empty() && !tasks.iter().any(is_shared) {
        let why = "has a `system` that no task has".to_owned();
        return unfit(why, "move it into the example's prompt, or into the config");
    }
    Ok(())
}

/// The reply is the gold answer, or else the worked solution, or else the key.
fn shot(config: &Config, task: Task) -> Result<Shot, Error> {
    let unfit = |why: &str, remedy| {
        config.invalid("examples", format!("the example `{}` {why}", excerpt(&task.id)), remedy)
    };
    if task.messages.len() > 1
        || !task.images.is_empty()
        || !task.tools.is_empty()
        || !task.followups.is_empty()
        || task.workspace().is_some()
    {
        return Err(unfit(
            "is more than one message of text",
            "use examples that are plain questions",
        ));
    }
    let passes = |text: &String| {
        task.grader.grade(&pi_eval_grader::Response::text(text)).is_ok_and(|it| it.passed)
    };
    let worked = task.column("solution").map(String::from).filter(passes);
    let reply = task
        .gold
        .first()
        .map(|gold| gold.text.clone())
        .or(worked)
        .or_else(|| Some(task.grader.examples().gold?.text));
    let reply = reply.ok_or_else(|| unfit("has no answer to show", "give it a `gold` answer"))?;
    Ok(Shot { wording: wording(&task), task, reply })
}
