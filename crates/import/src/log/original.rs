//! The graded files of the original, Python pi-eval.

use std::path::Path;

use pi_eval_core::{Diagnostic, Error, Reply};
use pi_eval_grader::Grade;
use pi_eval_runner::imported::{Logged, LoggedTask, Recording};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Item, Log, Need, Reading, score};
use crate::json::{self, text_of};
use crate::problem::{Place, problem};

#[derive(Deserialize)]
struct Graded {
    suite_hash: String,
    results: Vec<Row>,
    /// The config, in the records that its `/eval` command wrote.
    #[serde(default)]
    fingerprint: Value,
}

#[derive(Deserialize)]
struct Row {
    id: Value,
    passed: bool,
    score: Option<f64>,
    detail: Option<String>,
}

/// `NAME.graded.json` has only grades. Replies and costs are in `NAME.json`, if that is beside it.
pub(super) fn graded(path: &Path, text: &str, reading: &Reading) -> Result<Log, Error> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let answers =
        name.strip_suffix(".graded.json").map(|stem| path.with_file_name(format!("{stem}.json")));
    let recording = answers.filter(|path| path.is_file()).map(|path| Recording::load(&path));
    read(text, recording.transpose()?.as_ref(), reading).map_err(|fault| fault.of(path))
}

fn read(text: &str, recording: Option<&Recording>, reading: &Reading) -> Result<Log, Diagnostic> {
    let need = reading.need;
    reading.selector.allow(&[])?;
    if need == Need::Replies && recording.is_none() {
        return Err(problem(
            "this has grades, but no replies for a suite to grade",
            "name only graded files and no --suite, or keep NAME.json beside NAME.graded.json",
        ));
    }
    let Graded { suite_hash, results, fingerprint } = json::parse(text)?;
    let mut log = Log::new("the original pi-eval");
    log.state("model", fingerprint["modelRef"].clone());
    log.state("thinking", fingerprint["thinkingLevel"].clone());
    log.state("tools", fingerprint["activeTools"].clone());
    log.settings.extend(recording.into_iter().flat_map(|recording| recording.settings.clone()));
    let content = Some(json::digest(json!(suite_hash)));
    for Row { id, passed, score, detail } in results {
        let id = text_of(&id);
        let grade = score::grade(score.unwrap_or(passed.into()), None, &detail.unwrap_or_default());
        let grade = Grade { passed, ..grade.map_err(|fault| fault.within(format!("task {id}")))? };
        let reply = recording.and_then(|recording| recording.reply(&id));
        let reply = reply.or((need == Need::Scores).then(Reply::default));
        let reply = reply.map(|reply| reading.keep(&reply)).transpose()?;
        let replies =
            Vec::from_iter(reply.map(|reply| Logged { rep: 0, reply, grade: Some(grade.into()) }));
        let task = LoggedTask { id, replies, ..LoggedTask::default() };
        log.add(Item { task, content, ..Item::default() })?;
    }
    Ok(log)
}
