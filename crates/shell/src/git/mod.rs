//! Git's own options, its aliases, and the commands that it can be told to run.

mod config;
mod repositories;
mod subcommands;

use crate::Kind;
use crate::files::MOVES_HOOKS;
use crate::options::{Options, Valued};
use crate::state::{ARGUMENTS, GitSetting};
use crate::text::{UNKNOWN, for_message, is_among, is_known, quoted, split_words};
use crate::walker::{Walked, Walker};
pub(crate) use subcommands::is_own;

const GLOBAL_VALUED: Valued = "-C -c --git-dir --work-tree --namespace --config-env --super-prefix --attr-source --shallow-file";
/// Variables and settings whose value is a command that git runs.
const COMMAND_VARIABLES: [&str; 8] = [
    "GIT_EDITOR",
    "GIT_SEQUENCE_EDITOR",
    "GIT_PAGER",
    "GIT_SSH_COMMAND",
    "GIT_EXTERNAL_DIFF",
    "EDITOR",
    "VISUAL",
    "PAGER",
];
const COMMAND_KEYS: &str =
    "pager editor sshcommand fsmonitor external textconv command cmd clean smudge helper";

impl Walker {
    pub(crate) fn git_program(
        &mut self,
        name: &str,
        arguments: &[String],
        input: &str,
    ) -> Option<Walked> {
        if name == "git" || name == "hub" {
            return Some(self.git(arguments, input));
        }
        let subcommand = name.strip_prefix("git-").filter(|subcommand| is_known(subcommand))?;
        Some(self.git(&[&[subcommand.to_owned()], arguments].concat(), input))
    }

    pub(crate) fn git(&mut self, arguments: &[String], input: &str) -> Walked {
        self.spend_on(arguments)?;
        let options = Options::leading(arguments, GLOBAL_VALUED);
        if options.has("-h -v --help --version") {
            return Ok(UNKNOWN.to_owned());
        }
        self.nested(|walker| walker.in_subshell(|walker| walker.git_with(&options, input)))
    }

    fn git_with(&mut self, options: &Options, input: &str) -> Walked {
        options.values("-C").for_each(|folder| self.enter(folder));
        if let Some(folder) = options.value("--git-dir") {
            self.state.set("GIT_DIR", folder);
        }
        self.pass_settings(options);
        let settings = self.given_settings()?;
        self.run_configured_commands(&settings)?;
        let before = self.acts.len();
        let output = self.subcommand_or_alias(&options.operands, input)?;
        if self.acts.len() == before {
            return Ok(output);
        }
        if let Some(folder) = self.state.get("GIT_DIR") {
            let repository = self.locate(folder);
            let tree =
                repository.parent().filter(|_| is_known(folder) && repository.ends_with(".git"));
            self.acts[before..].iter_mut().for_each(|act| act.folder = tree.map(Into::into));
        }
        if settings.iter().any(|setting| setting.key == "core.hookspath") {
            // In a scratch repository, where tests often do this, it lifts no gate.
            let target = match &self.acts[before..] {
                [only] => only.target.clone(),
                _ => None,
            };
            self.record_on(target, Kind::Tamper, MOVES_HOOKS.to_owned());
        }
        Ok(output)
    }

    fn run_configured_commands(&mut self, settings: &[GitSetting]) -> Walked<()> {
        const NAME: &str = "git's helper commands";
        let holds_command = |setting: &&GitSetting| {
            !setting.key.starts_with("alias.")
                && setting.key.split('.').any(|name| is_among(name, COMMAND_KEYS))
        };
        let configured =
            settings.iter().filter(holds_command).map(|setting| setting.value.as_str());
        let named = COMMAND_VARIABLES.iter().filter_map(|name| self.state.get(name));
        let lines: Vec<_> =
            configured.chain(named).map(|line| line.trim_start_matches('!').to_owned()).collect();
        if !self.is_running(NAME) {
            for line in lines {
                self.call(NAME, |walker| walker.deferred_script(&line))?;
            }
        }
        Ok(())
    }

    fn subcommand_or_alias(&mut self, words: &[String], input: &str) -> Walked {
        let Some((name, arguments)) = words.split_first() else { return Ok(UNKNOWN.to_owned()) };
        // In `git $OPTIONS status`, the variable holds options.
        if name == UNKNOWN && arguments.first().is_some_and(|next| subcommands::is_own(next)) {
            return self.git(arguments, input);
        }
        if !is_known(name) || name.contains(['*', '?', '[']) {
            let name = for_message(name);
            self.record_unknown(format!(
                "The subcommand in `git {name}` is computed. Write it out."
            ));
        } else if name == "rev-parse" && arguments == ["--git-dir"] {
            return Ok(format!("{UNKNOWN}/.git"));
        } else if name == "rev-parse" && arguments == ["--git-path", "hooks"] {
            return Ok(format!("{UNKNOWN}/.git/hooks"));
        } else if subcommands::is_own(name) || !self.alias(name, arguments, input)? {
            self.subcommand(name, arguments)?;
        }
        Ok(self.unknown_output(arguments, ""))
    }

    /// Says whether `name` is an alias that acts. Every definition is tried, latest first, because
    /// one may be under a condition that does not hold.
    fn alias(&mut self, name: &str, arguments: &[String], input: &str) -> Walked<bool> {
        let settings = self.all_settings()?;
        let key = format!("alias.{}", name.to_lowercase());
        let definitions: Vec<_> = settings
            .iter()
            .rev()
            .filter(|setting| setting.key == key || !is_known(&setting.key))
            .collect();
        let before = self.acts.len();
        for GitSetting { value, .. } in &definitions {
            self.call(&key, |walker| match value.strip_prefix('!') {
                Some(line) => walker.in_subshell(|walker| {
                    walker.state.replace(
                        ARGUMENTS,
                        Some([std::slice::from_ref(&key), arguments].concat().into()),
                    );
                    walker.script(&format!("{line}{}", quoted(arguments)), input)
                }),
                None => walker.git(&[&split_words(value), arguments].concat(), input),
            })?;
            if self.acts.len() > before {
                return Ok(true);
            }
        }
        let corrects = settings.iter().rfind(|setting| setting.key == "help.autocorrect");
        if definitions.is_empty()
            && corrects.is_some_and(|setting| {
                !is_among(&setting.value, "0 false off no never show prompt")
            })
            && let Some(meant) = subcommands::gated_near(name)
        {
            self.subcommand(meant, arguments)?;
        }
        Ok(self.acts.len() > before)
    }
}
