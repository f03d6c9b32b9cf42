//! `review plan`.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use pi_eval_core::Error;
use pi_eval_core::file::{read_text, unix_lines};
use pi_eval_report::words::count;
use pi_eval_runner::system::runtime;

use super::new_loop;
use crate::client::Client;
use crate::finding::{Entry, Finding};
use crate::plan::checklist::{self, Item};
use crate::plan::{Plan, Spec};
use crate::prompt;
use crate::reply;
use crate::secrets::redact;
use crate::state::{Setup, State};
use crate::status::ReviewReport;
use crate::store::Store;
use crate::worktree::WorkTree;

const FOLDER: &str = "plans";

/// Makes a checklist of a spec on a new branch, and has it reviewed once. `spec` is a file, or the
/// text itself. If the review cannot be had, neither branch nor checklist is made.
pub fn plan(folder: &Path, spec: &str, setup: &Setup) -> Result<ReviewReport, Error> {
    let store = Store::nearest(folder)?;
    let git = WorkTree(&store.repo);
    let (title, name, spec) = read(folder, spec)?;
    let mut state = new_loop(&store, folder, &title, setup)?;
    let (branch, file) = (format!("plan/{name}"), format!("{FOLDER}/{name}.md"));
    let is_on_branch = git.branch().as_ref() == Some(&branch);
    if !is_on_branch && git.line(&["show-ref", "--verify", &format!("refs/heads/{branch}")]).is_ok()
    {
        let remedy = format!("switch to it and run `pi-eval review plan {file}`, or delete it");
        return Err(Error::usage(format!("the branch {branch} exists already"), remedy));
    }
    let there = store.repo.root.join(&file);
    if !is_on_branch && there.exists() && tidied(&read_text(&there)?) != spec {
        return Err(Error::usage(format!("{file} exists already"), "move it, or rename the spec"));
    }
    let (items, entries) = ask_reviewer(&store, &mut state, &spec)?;
    let findings = numbered(entries).map(|entry| Finding::new(entry, 1)).collect();
    let plan = Plan { title, branch, file, spec, items, findings, current: None, is_gated: false };
    if !is_on_branch {
        git.line(&["switch", "--quiet", "--create", &plan.branch])?;
    }
    plan.write(&store.repo.root)?;
    let mut said = Vec::from_iter(state.reviewers.taken_keys());
    said.extend(summary(&plan));
    state.plan = Some(plan);
    store.lock()?.save(&mut state)?;
    ReviewReport::done(&store, said)
}

/// A spec's title, its name and its text.
fn read(folder: &Path, spec: &str) -> Result<(String, String, String), Error> {
    let path = folder.join(spec);
    // One word is a file's name, even if it is mistyped.
    let is_file = path.is_file() || spec.split_whitespace().count() == 1;
    let text = if is_file { read_text(&path)? } else { spec.to_owned() };
    let text = tidied(&text);
    if let Some(index) = text.lines().position(|line| line.contains('\x1b')) {
        let message = format!("line {} of the spec has a terminal's escape code", index + 1);
        return Err(Error::usage(message, "save it as plain text, with no colours"));
    }
    let first = text
        .lines()
        .next()
        .ok_or_else(|| Error::usage("the spec is empty", "say what to build"))?;
    let stem = path.file_stem().filter(|_| is_file).map(|stem| stem.to_string_lossy());
    let heading = first.starts_with('#').then(|| first.trim_start_matches('#').trim());
    let title = heading.or(stem.as_deref()).unwrap_or(first).to_owned();
    let name = checklist::slug(stem.as_deref().unwrap_or(&title));
    Ok((title, name, text))
}

fn tidied(spec: &str) -> String {
    redact(unix_lines(spec.into()).trim())
}

/// The checklist, and the reviewer's findings about it.
fn ask_reviewer(
    store: &Store,
    state: &mut State,
    spec: &str,
) -> Result<(Vec<Item>, Vec<Entry>), Error> {
    let rules = state.review.machine.rules();
    if spec.len() > rules.part_bytes {
        let message =
            format!("the spec has {} bytes, and the most is {}", spec.len(), rules.part_bytes);
        return Err(Error::usage(message, "split it, or raise `part_bytes` under [review]"));
    }
    let mut items = Spec::read(spec).steps();
    if !items.is_empty() && items.iter().all(|item| item.done) {
        return Err(Error::usage("every item of the spec is ticked", "untick those to be done"));
    }
    let runtime = runtime()?;
    let (line, _) = state.reviewers.open()?;
    let mut calls = Vec::new();
    let mut record = |call| calls.push(call);
    let mut client = Client::new(&line, None, Duration::from_secs(rules.timeout), &mut record);
    let reviewed = runtime.block_on(async {
        if items.is_empty() {
            items = client.ask(&prompt::draft(spec), drafted).await?;
        }
        let prompt = prompt::plan(spec, &checklist::written(&items));
        client.ask(&prompt, |text| reply::findings(reply::PLAN, text)).await
    });
    let _files = store.lock()?;
    for call in &calls {
        state.spend.add(call);
        store.record(&state.id, call)?;
    }
    let remedy = "check the reviewer, then run the same command again";
    let entries =
        reviewed.map_err(|why| Error::stopped(format!("no plan was made: {why}"), remedy))?;
    Ok((items, entries))
}

fn drafted(text: &str) -> Result<Vec<Item>, reply::Fault> {
    let items = checklist::boxed(&pi_eval_grader::visible(text).replace("```", ""));
    let items = Vec::from_iter(items.into_iter().map(|item| Item { done: false, ..item }));
    if items.is_empty() { Err("it has no line that starts with \"- [ ]\"") } else { Ok(items) }
}

/// The reviewer's own ids are kept if each entry has one to itself.
fn numbered(entries: Vec<Entry>) -> impl Iterator<Item = Entry> {
    let ids = BTreeSet::from_iter(entries.iter().map(|it| &it.id).filter(|id| !id.is_empty()));
    let fit = ids.len() == entries.len();
    entries.into_iter().enumerate().map(move |(at, entry)| match fit {
        true => entry,
        false => Entry { id: format!("F1-{}", at + 1), ..entry },
    })
}

fn summary(plan: &Plan) -> Vec<String> {
    let Plan { file, branch, items, findings, .. } = plan;
    let mut said = vec![
        format!("{file} has {}, on the branch {branch}.", count(items.len(), "item")),
        checklist::written(items),
    ];
    let spec = Spec::read(&plan.spec);
    if spec.steps().is_empty() {
        said.push("The spec has no list that is plainly its steps, so the reviewer drafted these. Check them against it.".into());
    }
    let left_out = spec.left_out();
    if !left_out.is_empty() {
        said.push("These are no steps, and were left out. The author and the reviewer still get them with the spec:".into());
        said.extend(left_out.iter().map(|line| format!("  {line}")));
    }
    if findings.is_empty() {
        said.push("The plan's review is clean. `pi-eval review run` starts the work.".into());
        return said;
    }
    said.push(format!("The plan's review has {}.", count(findings.len(), "finding")));
    said.extend(findings.iter().map(|finding| finding.entry.written()));
    said.push(format!(
        "Answer each before `pi-eval review run`, and edit {file} for those that you accept:\n  \
        pi-eval review respond ID --accepted\n  pi-eval review respond ID --rejected \"why\""
    ));
    said
}
