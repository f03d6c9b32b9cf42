//! A promptfoo config as a suite.

mod assertion;
mod cases;
mod files;
mod javascript;
mod order;
mod pattern;
mod prompt;
mod proof;
mod schema;
mod settings;
mod sheet;
mod task;
mod template;
mod transform;

use std::io::Write;
use std::path::Path;

use indexmap::IndexMap;
use pi_eval_core::Error;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;

use self::files::Files;
use self::settings::Shared;
use self::task::{Task, Translator};
use crate::json::{digest, items};
use crate::problem::{Place, problem};
use crate::test_ids::test_ids;

/// The keys of a config that shape a run, but no task.
const RUN_KEYS: [(&str, &str); 10] = [
    ("providers", "models belong in pi-eval.toml, as configs"),
    ("targets", "models belong in pi-eval.toml, as configs"),
    ("extensions", "hooks are not run"),
    ("nunjucksFilters", "custom filters are not run"),
    ("derivedMetrics", "a task passes or fails as a whole"),
    ("evaluateOptions", "use --reps and --concurrency"),
    ("env", "no variable is set or read"),
    ("tracing", "traces are not collected"),
    ("basePath", "paths are taken from the config's folder"),
    ("redteam", "its tests are made and judged by a model"),
];

/// What was made of a config.
#[derive(Debug, Clone, Serialize)]
pub struct Conversion {
    /// The suite that was written.
    pub file: String,
    /// The config's tests, with lists of variables expanded.
    pub tests: usize,
    /// The tasks in the suite.
    pub tasks: usize,
    /// All that the suite lacks.
    pub left_out: Vec<LeftOut>,
    /// The tasks for which no gold answer or no decoy could be made.
    pub unproven: Vec<String>,
}

/// Something that could not be carried over.
#[derive(Debug, Clone, Serialize)]
pub struct LeftOut {
    /// What it is.
    pub what: String,
    /// Why it is left out.
    pub why: String,
    /// The tests that have it. Empty for a part of the config as a whole.
    pub tests: Vec<String>,
}

/// What is left out, and why.
type Omission = (String, String);

#[derive(Serialize)]
struct Written<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    tasks: &'a [Task],
}

/// Writes the deterministic assertions of the config at `path` to a new suite at `to`, which ends in
/// `.toml` or `.json`. It uses the config's `prompt`-th prompt, counted from 1. No code in the config
/// is run, and no file is replaced.
pub fn convert(path: &Path, prompt: usize, to: &Path) -> Result<Conversion, Error> {
    if ["js", "cjs", "mjs", "ts", "cts", "mts"].contains(&&*files::extension(path)) {
        let remedy = "write it out as YAML or JSON; `import` runs no code";
        return Err(problem("this config is code", remedy).of(path));
    }
    let files = Files::beside(path);
    let config = files::document(path).map_err(|fault| fault.of(path))?;
    let has = |keys: &[&str]| keys.iter().any(|key| config.get(key).is_some());
    if has(&["redteam"]) && ["tests", "scenarios"].iter().all(|key| items(&config[key]).is_empty())
    {
        let message =
            "this is a red-team config, whose tests a model makes and judges when promptfoo runs";
        let remedy = "write tests for the graders `must_refuse` and `injection_resistance`";
        return Err(problem(message, remedy).of(path));
    }
    if !has(&["prompts", "tests", "scenarios"]) {
        let remedy = "name a promptfooconfig.yaml; to use a log, give it to `pi-eval compare`";
        return Err(problem("this is no promptfoo config: it has no prompts", remedy).of(path));
    }
    let mut omitted = Vec::new();
    let (template, settings) =
        prompt::chosen(&config, prompt, &files, &mut omitted).map_err(|f| f.of(path))?;
    let cases = cases::all(&config, &files, &mut omitted).map_err(|fault| fault.of(path))?;
    let set = RUN_KEYS.iter().filter(|(key, _)| config.get(key).is_some());
    omitted.extend(set.map(|(key, why)| (format!("`{key}`"), (*why).to_owned())));

    let flags = config["commandLineOptions"].as_object().into_iter().flat_map(|it| it.keys());
    omitted.extend(flags.map(|key| {
        (format!("`commandLineOptions.{key}`"), "promptfoo's flags are not applied".to_owned())
    }));
    let shared = Shared::of(&config, &settings, &files, &mut omitted);

    let ids = test_ids(&Vec::from_iter(
        cases.iter().map(|case| (case.description(), digest(order::plain(&case.vars)))),
    ));
    let translator = Translator::new(&config, &files, (template, shared), &cases);
    let made: Vec<_> =
        cases.par_iter().zip(&ids).map(|(case, id)| translator.task(case, id)).collect();
    let mut groups = IndexMap::<_, Vec<_>>::from_iter(omitted.into_iter().map(|it| (it, vec![])));
    let mut tasks = Vec::new();
    for ((task, omitted), id) in made.into_iter().zip(&ids) {
        tasks.extend(task);
        omitted
            .into_iter()
            .for_each(|omission| groups.entry(omission).or_default().push(id.clone()));
    }
    let left_out = groups.into_iter().map(|((what, why), mut tests)| {
        tests.dedup();
        LeftOut { what, why, tests }
    });
    let left_out = Vec::from_iter(left_out);
    if tasks.is_empty() {
        return Err(nothing_to_write(path, &left_out));
    }
    let description = config.get("description").and_then(Value::as_str);
    write(to, &Written { description, tasks: &tasks })?;
    let unproven = tasks.iter().filter(|task| !task.proof.is_whole).map(|task| task.id.clone());
    let (file, unproven) = (to.display().to_string(), unproven.collect());
    Ok(Conversion { file, tests: cases.len(), tasks: tasks.len(), left_out, unproven })
}

/// A grader's `settings`, with a gold answer and a decoy if it needs them. Empty if it is unsound.
pub(crate) fn proof_of(settings: &Value) -> serde_json::Map<String, Value> {
    let Ok(grader) = assertion::built(settings) else { return Default::default() };
    let proof = serde_json::json!(proof::Proof::of(&grader, settings));
    [settings, &proof].into_iter().filter_map(Value::as_object).flat_map(Clone::clone).collect()
}

fn nothing_to_write(path: &Path, left_out: &[LeftOut]) -> Error {
    let lines = String::from_iter(left_out.iter().map(|it| format!("\n  {}: {}", it.what, it.why)));
    let remedy = "give the tests assertions such as equals, contains, regex or is-json";
    Error::usage(format!("{}: no test can be carried over{lines}", path.display()), remedy)
}

/// A task at a time: for one document, the library takes time in the square of its tasks.
fn as_toml(suite: &Written) -> Result<String, toml::ser::Error> {
    let part = |(index, tasks)| {
        toml::to_string(&Written { description: suite.description.filter(|_| index == 0), tasks })
    };
    let parts: Result<Vec<_>, _> = suite.tasks.par_chunks(1).enumerate().map(part).collect();
    Ok(parts?.join("\n"))
}

fn write(to: &Path, suite: &Written) -> Result<(), Error> {
    let fail = |cause: &dyn std::fmt::Display, remedy| {
        Error::usage(format!("cannot write {}: {cause}", to.display()), remedy)
    };
    let text = match to.extension().and_then(|extension| extension.to_str()) {
        Some("toml") => {
            as_toml(suite).map_err(|error| fail(&error, "TOML has no null: use --to suite.json"))?
        }
        Some("json") => format!("{:#}\n", serde_json::json!(suite)),
        _ => {
            return Err(fail(
                &"the format is unknown",
                "give --to a name ending in .toml or .json",
            ));
        }
    };
    let another = "name another file with --to";
    let mut file = std::fs::File::create_new(to).map_err(|error| match error.kind() {
        std::io::ErrorKind::AlreadyExists => fail(&"it already exists", another),
        _ => fail(&error, another),
    })?;
    file.write_all(text.as_bytes()).map_err(|error| {
        // Half a suite could pass for a whole one.
        let _ = std::fs::remove_file(to);
        fail(&error, another)
    })
}
