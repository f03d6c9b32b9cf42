//! An agent with the loop, as a back end for workspace tasks. Its reply is the last diff, and its
//! cost is that of all the author's turns and all the reviews.

use std::path::MAIN_SEPARATOR;
use std::time::Duration;

use pi_eval_config::ReviewSettings;
use pi_eval_config::keys::ProgramSettings;
use pi_eval_core::evidence::{Attestation, Check, Resolved};
use pi_eval_core::{Error, Outcome, Reply, Tab, pattern};
use pi_eval_process::WorkingCopy;
use pi_eval_runner::backend::{Backend, BoxFuture, Failure, FailureKind};
use pi_eval_runner::config::{Config, Project};
use pi_eval_runner::{Caller, Composite, Estimate, Exchange, Folder, Line, Request};
use pi_eval_suite::Task;
use regex::Regex;
use serde_json::json;

use crate::change::{Change, digest};
use crate::client::{Call, Client};
use crate::driver::Review;
use crate::finding::Response;
use crate::machine::{Decision, Machine};
use crate::reading::Files;
use crate::reviewer::disarm;
use crate::rules::Rules;
use crate::settings::{fault, load_settings, rules_of};

/// Raised when the loop's prompts or rules change, so that older replies are not reused.
const LOOP: u32 = 1;
/// The same, for a reviewer that reads the files.
const READING_LOOP: u32 = 2;
const NEEDS_A_WORKSPACE: &str = "a reviewer reads a change to files, and this task makes none";

pattern!(RESPONSE: Regex = r"(?im)^[\W\d]*(F\d+-\d+)\W+(fixed|rejected)\b(.*)");

/// What a config with a `reviewer` is made of.
pub struct Parts {
    /// The reviewer's config.
    pub reviewer: Config,
    author: Config,
    rules: Rules,
}

impl Parts {
    /// Reads all that the config names; `None` if it has no loop.
    pub fn of(config: &Config) -> Result<Option<Self>, Error> {
        let mut author = config.clone();
        let take = |it: &mut ProgramSettings| (it.reviewer.take(), it.review.take());
        let (named, own) = author.settings.program_mut().map(take).unwrap_or_default();
        if named.is_none() && own.is_none() {
            return Ok(None);
        }
        let settings = match own {
            Some(settings) => usable(config, settings)?,
            None => project_settings(config)?,
        };
        let name = named.or(settings.reviewer.clone());
        let name = name.ok_or_else(|| config.lacks("reviewer", r#""other-config""#))?;
        let mut reviewer = config.referenced("reviewer", &name)?;
        disarm(&mut reviewer.settings);
        Ok(Some(Self { reviewer, author, rules: rules_of(&settings) }))
    }

    /// Tells these rules from any others.
    pub fn digest(&self) -> String {
        let reads = self.reviewer.settings.is_an_api() || self.reviewer.settings.is_an_agent();
        let version = if reads { READING_LOOP } else { LOOP };
        format!("{}, loop {version}", &digest(&json!(self.rules).to_string())[..12])
    }

    /// The back end. Its author and reviewer are opened on `exchange`.
    pub fn backend(self, exchange: &Exchange) -> Result<Box<dyn Composite>, Error> {
        let lines = [exchange.open(&self.author)?, exchange.open(&self.reviewer)?];
        let mut resolved = lines[0].resolved();
        let review = json!({"reviewer": lines[1].resolved(), "rules": self.digest()});
        resolved.insert("review".to_owned(), review);
        Ok(Box::new(Reviewed { lines, rules: self.rules, resolved }))
    }
}

fn usable(config: &Config, settings: ReviewSettings) -> Result<ReviewSettings, Error> {
    let checks = || ("checks", "remove them: the oracle is a workspace task's check".to_owned());
    match settings.checks.as_ref().map(|_| checks()).or_else(|| fault(&settings)) {
        Some((key, remedy)) => {
            Err(config.invalid("review", format!("`{key}` cannot be used"), remedy))
        }
        None => Ok(settings),
    }
}

fn project_settings(config: &Config) -> Result<ReviewSettings, Error> {
    let project = Project::find_from(&std::path::absolute(config.dir()).unwrap_or_default())?;
    let load = |project: Project| load_settings(&project.dir.join(Project::FILE));
    project.map_or_else(|| Ok(ReviewSettings::default()), load)
}

struct Reviewed {
    /// The author, then the reviewer.
    lines: [Line; 2],
    rules: Rules,
    resolved: Resolved,
}

impl Reviewed {
    async fn work(&self, task: &Request) -> Result<Reply, Failure> {
        let [author, reviewer] = &self.lines;
        let lacking = || Failure::new(FailureKind::Misconfigured, NEEDS_A_WORKSPACE);
        let copy = task.folder.as_ref().ok_or_else(lacking)?.open().await?;
        let mut turn = Request { folder: Some(Folder::Shared(copy.clone())), ..task.clone() };
        let (mut review, mut tab) =
            (Review::new(task.prompt(), self.rules.clone()), Tab::default());
        let mut is_diff_only = false;
        let reply = loop {
            let mut reply = author.ask(&turn).await?;
            tab.add(0, &reply);
            let Some(work) = reply.work.as_mut().filter(|_| reply.outcome == Outcome::Answered)
            else {
                break reply;
            };
            take_responses(&mut review.machine, &work.said);
            let mut record = |call: Call| tab.add(1, &call.reply);
            let time = Duration::from_secs(self.rules.timeout);
            let change = Change::parse(&reply.text);
            let mut client =
                Client::new(reviewer, Some(readable(&copy, &change)), time, &mut record);
            let decision = review.stop(&change, &mut client).await;
            is_diff_only |= client.tools_fault.is_some();
            client.finish()?;
            let ending = match decision {
                Decision::Findings => {
                    let prompt = sent_back(task.prompt(), &review.machine);
                    turn.messages.last_mut().into_iter().for_each(|it| it.content = prompt.clone());
                    continue;
                }
                // Unreviewed work is not what this config's name stands for.
                Decision::NotReviewed(why) => {
                    break Reply::failed(Outcome::Error, format!("not reviewed: {why}"));
                }
                Decision::Skipped => "skipped",
                Decision::Converged => "converged",
                Decision::Ask | Decision::Waiting => "left to the user",
                _ => "not converged",
            };
            work.review =
                Some(format!("{ending}{}", if is_diff_only { " on the diff alone" } else { "" }));
            break reply;
        };
        Ok(tab.charged_to(reply))
    }
}

/// The task's files and the author's. The oracle is in no copy, and git is not asked: the author
/// could have set it to run a program.
fn readable(copy: &WorkingCopy, change: &Change) -> Files {
    let start =
        copy.start().paths().map(|path| path.to_string_lossy().replace(MAIN_SEPARATOR, "/"));
    let changed = change.files.iter().flat_map(|file| file.paths.clone());
    Files::new(copy.path(), start.chain(changed), change)
}

/// The author's next prompt. A turn has no history, so it is told the task again.
fn sent_back(task: &str, machine: &Machine) -> String {
    let findings = Vec::from_iter(machine.open().map(crate::message::entry));
    format!(
        "{task}\n\nYour work on this task is in the folder. An independent review has findings \
        for you to answer. Check each against the code: a reviewer can be wrong.\n\n{}\n\
        Fix those that hold. End your reply with one line for each finding:\n\
        ID FIXED: what you changed\nID REJECTED: why it does not hold",
        findings.join("\n")
    )
}

/// A response that the machine refuses leaves its finding open, and so is asked for again.
fn take_responses(machine: &mut Machine, said: &str) {
    for found in RESPONSE.captures_iter(&pi_eval_grader::visible(said)) {
        let is_fixed = found[2].eq_ignore_ascii_case("fixed");
        let response = if is_fixed { Response::Fixed } else { Response::Rejected };
        let _ = machine.respond(&found[1], response(found[3].to_owned()));
    }
}

impl Backend for Reviewed {
    fn resolved(&self) -> Resolved {
        self.resolved.clone()
    }

    fn call<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Failure>> {
        Box::pin(self.work(request))
    }

    fn attest<'a>(&'a self, _: &'a Caller) -> BoxFuture<'a, Result<Attestation, Error>> {
        Box::pin(async {
            let mut attestation = self.lines[0].preflight().await?;
            attestation.checks.extend(self.lines[1].preflight().await?.checks_of("reviewer"));
            Ok(attestation)
        })
    }

    fn cannot_send(&self, task: &Task) -> Option<Check> {
        let author = self.lines[0].backend();
        author.cannot_send(task).or_else(|| {
            let (asked, remedy) = (format!("task {}", task.id), "use workspace tasks only");
            let check = || Check::mismatch("reviewer", asked, NEEDS_A_WORKSPACE, remedy);
            task.workspace().is_none().then(check)
        })
    }

    fn works_in_folders(&self) -> bool {
        self.lines[0].backend().works_in_folders()
    }
}

impl Composite for Reviewed {
    fn lines(&self) -> &[Line] {
        &self.lines
    }

    fn lines_mut(&mut self) -> &mut [Line] {
        &mut self.lines
    }

    /// A turn and a review for each round, and a sweep.
    fn estimate(&self, _: &Request) -> Estimate {
        Estimate { calls: 2 * self.rules.max_rounds + 2, ..Estimate::default() }
    }
}
