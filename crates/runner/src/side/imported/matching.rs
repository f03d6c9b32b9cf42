//! Finds, for each task of a suite, the task in a log that answers it.
//!
//! An id alone proves nothing, since many logs only number their tasks. The prompt must agree too.

use std::collections::HashMap;

use pi_eval_suite::Task;
use rayon::prelude::*;

use super::LoggedTask;

/// For a suite that was made from the logs themselves.
pub(super) fn by_id(logged: &[LoggedTask], tasks: &[Task]) -> Vec<Option<usize>> {
    let ids: HashMap<&str, usize> = logged.iter().map(|task| &*task.id).zip(0..).collect();
    tasks.iter().map(|task| ids.get(&*task.id).copied()).collect()
}

/// The error says what shows that the log is of other tasks.
pub(super) fn by_prompt(
    logged: &[LoggedTask],
    tasks: &[Task],
) -> Result<Vec<Option<usize>>, String> {
    let (namesakes, texts) = (by_id(logged, tasks), Texts::of(logged));
    let prompts: Vec<_> = tasks.par_iter().map(|task| squeezed(task.prompt())).collect();
    let mut sharing = HashMap::<&str, Vec<&Task>>::new();
    for (prompt, task) in prompts.iter().zip(tasks) {
        sharing.entry(prompt).or_default().push(task);
    }
    // A prompt cannot tell apart tasks that differ only in what comes before it.
    sharing.retain(|_, tasks| {
        tasks.windows(2).all(|pair| pair[0].prompt_digest() == pair[1].prompt_digest())
    });

    let source = |((task, prompt), namesake): ((&Task, &String), Option<usize>)| {
        let holders = texts.0.get(prompt);
        let holds = |index| holders.is_some_and(|held| held.all.binary_search(index).is_ok());
        let asks = |index: &usize| {
            logged[*index].prompt.as_ref().is_none_or(|asked| quotes(&squeezed(asked), prompt))
        };
        match (namesake, holders) {
            (Some(index), _) if holds(&index) => Ok(namesake),
            (_, Some(held)) if held.alike && sharing.contains_key(&**prompt) => {
                Ok(held.all.first().copied())
            }
            (Some(index), _) if asks(&index) => Ok(namesake),
            (_, Some(_)) => Err(format!("the prompt of task {} fits several tasks", task.id)),
            (Some(_), None) => Err(format!("task {} had another prompt in this log", task.id)),
            (None, None) => Ok(None),
        }
    };
    let sources: Vec<_> = tasks.par_iter().zip(&prompts).zip(namesakes).map(source).collect();
    let sources = sources.into_iter().collect::<Result<Vec<_>, _>>()?;
    if !tasks.is_empty() && sources.iter().all(Option::is_none) {
        return Err("this log has none of the suite's prompts".to_owned());
    }
    Ok(sources)
}

/// The logged tasks that have each text as their prompt, or as an input that their prompt quotes.
struct Texts(HashMap<String, Holders>);

struct Holders {
    /// In ascending order.
    all: Vec<usize>,
    /// Whether all were asked the same thing, so that any one of them will do.
    alike: bool,
}

impl Texts {
    fn of(logged: &[LoggedTask]) -> Self {
        let asked = |task: &LoggedTask| {
            let Some(prompt) = task.prompt.as_deref().map(squeezed) else { return Vec::new() };
            let inputs = task.inputs.iter().map(|input| squeezed(input));
            let mut texts = Vec::from_iter(inputs.filter(|input| quotes(&prompt, input)));
            texts.push(prompt);
            texts
        };
        let mut holders = HashMap::new();
        for (index, texts) in
            logged.par_iter().map(asked).collect::<Vec<_>>().into_iter().enumerate()
        {
            for text in texts {
                let held = holders.entry(text).or_insert(Holders { all: vec![], alike: true });
                held.all.push(index);
                held.alike &= logged[held.all[0]].prompt == logged[index].prompt;
            }
        }
        Self(holders)
    }
}

/// The text with each run of white space as one space. JSON is written anew, as promptfoo does to a
/// prompt that it logs.
fn squeezed(text: &str) -> String {
    if text.trim_start().starts_with(['{', '['])
        && let Ok(mut json) = serde_json::from_str::<serde_json::Value>(text)
    {
        json.sort_all_objects();
        return json.to_string();
    }
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// Whether `part` is in `text`, and not as a piece of a longer word or number.
fn quotes(text: &str, part: &str) -> bool {
    let is_word = |c: Option<char>| c.is_some_and(|c| c.is_ascii_alphanumeric());
    let runs_on =
        |left: &str, right: &str| is_word(left.chars().last()) && is_word(right.chars().next());
    text.match_indices(part)
        .any(|(at, _)| !runs_on(&text[..at], part) && !runs_on(part, &text[at + part.len()..]))
}
