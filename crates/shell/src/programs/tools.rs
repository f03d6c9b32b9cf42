//! Programs other than git that commit, publish, or reach the gate itself.

use crate::Kind;
use crate::options::Options;
use crate::text::{is_among, is_known};
use crate::walker::{Walked, Walker};

impl Walker {
    pub(super) fn tool(&mut self, name: &str, arguments: &[String], input: &str) -> Option<Walked> {
        match name {
            "pi-eval" => self.pi_eval(arguments),
            "gh" | "glab" => self.forge(name, arguments),
            "claude" | "codex" | "gemini" | "pi" => self.agent(name, arguments, input),

            _ => return None,
        }
        Some(Ok(self.unknown_output(arguments, input)))
    }

    fn pi_eval(&mut self, arguments: &[String]) {
        let options = Options::anywhere(arguments, "-C --project --format --color --store");
        let words: Vec<_> = options.operands.iter().map(String::as_str).collect();
        let command = match words[..] {
            _ if options.has("-h --help") => return,
            ["hook", ..] => "hook".to_owned(),
            ["gate", action, ..] if is_among(action, "approve uninstall") => {
                format!("gate {action}")
            }
            ["review", "cancel", ..] => "review cancel".to_owned(),
            [group @ ("gate" | "review"), action, ..] if !is_known(action) => format!("{group} …"),
            _ => return,
        };
        self.record(
            Kind::Tamper,
            format!("`pi-eval {command}` is not for an agent to run. Ask the operator."),
        );
    }

    fn forge(&mut self, name: &str, arguments: &[String]) {
        const VALUED: &str =
            "-R --repo -X --method -f -F --field --raw-field -H --header -q --jq --input";
        let options = Options::anywhere(arguments, VALUED);
        let [group, action, ..] = &options.operands[..] else { return };
        let publishes = match (group.as_str(), action.as_str()) {
            ("pr" | "mr", "merge" | "update-branch") => !options.has("--disable-auto"),
            ("repo", "sync") => options.operands.len() > 2,
            ("repo" | "mr", "create") => options.has("--push"),
            ("api", endpoint) => {
                let default =
                    if options.has("-f -F --field --raw-field --input") { "POST" } else { "GET" };
                !options.value("-X --method").unwrap_or(default).eq_ignore_ascii_case("GET")
                    && endpoint.split('/').any(|step| is_among(step, "contents git merge merges"))
            }
            _ => false,
        };
        if publishes && !options.has("--help") {
            let action = if group == "api" { "" } else { action };
            self.record(Kind::Push, format!("{name} {group} {action}").trim_end().to_owned());
        }
    }

    /// A prompt that an agent gives to another looks to the host as if a person had typed it.
    fn agent(&mut self, name: &str, arguments: &[String], input: &str) {
        let phrases = ["APPROVE COMMIT", "APPROVE CHECKPOINT", "OVERRIDE MODEL GATE"];
        let mut texts = arguments.iter().map(String::as_str).chain([input]);
        let queues = name == "codex" && arguments.first().is_some_and(|first| first == "queue");
        if queues
            || texts.any(|text| phrases.iter().any(|phrase| text.trim_start().starts_with(phrase)))
        {
            let reason =
                format!("This would speak to `{name}` in the operator's name. Ask the operator.");
            self.record(Kind::Tamper, reason);
        }
    }
}

/// `npm version patch` commits the new version unless told not to.
pub(super) fn bumps_version(arguments: &[String]) -> bool {
    let options = Options::anywhere(arguments, "-m --message");
    matches!(&options.operands[..], [command, _] if command == "version")
        && !options.has("--no-git-tag-version --help")
        && options.value("--git-tag-version") != Some("false")
}
