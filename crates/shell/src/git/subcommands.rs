//! Which of git's subcommands commit, which publish, and which run other commands.

use crate::Kind;
use crate::options::{Options, Valued};
use crate::text::{is_among, is_known};
use crate::walker::{Walked, Walker};

/// Commands that git never looks up as an alias, commonest first. One that is missing here only
/// costs a read of the config files.
const OWN: &str = "status diff log add show commit push branch checkout switch restore rev-parse stash \
    fetch pull grep blame ls-files reset rm mv tag remote config merge rebase cherry-pick revert am \
    apply clone init clean describe shortlog reflog worktree submodule bisect help version archive \
    cat-file check-ignore commit-tree count-objects diff-files diff-index diff-tree difftool \
    fast-import for-each-ref for-each-repo format-patch fsck gc hash-object ls-remote ls-tree \
    merge-base merge-tree name-rev notes range-diff read-tree rev-list send-pack show-ref \
    sparse-checkout symbolic-ref update-index update-ref write-tree";

/// The options of the gated commands that take a value, so that `-m --dry-run` is a message.
const VALUED: Valued = "-m -F -C -c -t -o -X -x -P --message --file --author --date --reuse-message \
    --reedit-message --template --fixup --cleanup --trailer --pathspec-from-file --push-option --repo \
    --receive-pack --exec --strategy --strategy-option --mainline --onto --into-name --prefix";

pub(crate) fn is_own(name: &str) -> bool {
    is_among(name, OWN)
}

/// The gated command that `help.autocorrect` would take a misspelt `name` for.
pub(super) fn gated_near(name: &str) -> Option<&'static str> {
    let is_near = |gated: &&str| name.len() < 16 && strsim::damerau_levenshtein(name, gated) <= 2;
    ["commit", "push", "merge", "rebase", "revert", "cherry-pick"].into_iter().find(is_near)
}

/// What a subcommand does, and the options with which it does not.
fn effect(name: &str, options: &Options) -> Option<(Kind, &'static str)> {
    let action = options.operands.first().map_or("", String::as_str);
    Some(match (name, action) {
        ("commit", _) => (Kind::Commit, "--dry-run --short --porcelain --long"),
        ("merge", _) => (Kind::Commit, "--abort --quit --ff-only --no-commit --squash"),
        ("cherry-pick" | "revert", _) => (Kind::Commit, "--abort --quit -n --no-commit"),
        ("rebase" | "am", _) => (Kind::Commit, "--abort --quit --show-current-patch --edit-todo"),
        ("pull", _) if options.has("--no-ff") => (Kind::Commit, "--no-commit --squash --dry-run"),
        ("filter-repo", _) => (Kind::Commit, "--analyze --dry-run"),
        ("commit-tree" | "fast-import" | "filter-branch" | "quiltimport" | "citool", _)
        | ("subtree", "add" | "merge" | "pull" | "split") => (Kind::Commit, ""),
        ("hash-object", _) if options.has("-w") && options.value("-t") == Some("commit") => {
            (Kind::Commit, "")
        }
        ("push" | "send-pack" | "http-push", _)
        | ("subtree" | "lfs", "push")
        | ("svn", "dcommit")
        | ("p4", "submit") => (Kind::Push, "-n --dry-run"),
        _ => return None,
    })
}

/// Whether an option among `sparing` is given, and nothing after it can take it back.
fn is_spared(options: &Options, sparing: &str) -> bool {
    let Some(last) = options.given.iter().rposition(|(name, _)| is_among(name, sparing)) else {
        return false;
    };
    let undoes = |name: &str| {
        let negated = name.strip_prefix("--no-").filter(|rest| !rest.is_empty());
        is_among(name, "--commit --ff")
            || negated.is_some_and(|rest| sparing.contains(&format!("--{rest}")))
    };
    let (spared_by, _) = &options.given[last];
    !options.given[last + 1..]
        .iter()
        .any(|(name, _)| undoes(name) && (name != "--no-ff" || spared_by == "--ff-only"))
}

impl Walker {
    pub(super) fn subcommand(&mut self, name: &str, arguments: &[String]) -> Walked<()> {
        let options = Options::anywhere(arguments, VALUED);
        let asks_for_help = arguments.first().is_some_and(|first| is_among(first, "-h --help"));
        if asks_for_help || !runs_others(name) && options.has("-h --help") {
            return Ok(());
        }
        if let Some((kind, sparing)) = effect(name, &options)
            && !is_spared(&options, sparing)
        {
            let target = match kind {
                Kind::Commit => self.commit_target(),
                _ if name == "push" => self.push_target(&options)?,
                _ => None,
            };
            self.record_on(target, kind, format!("git {name}"));
        }
        self.follow(name, arguments);
        if name == "config" {
            self.configure(arguments);
        } else if name == "rm" && !options.has("--cached -n --dry-run") {
            options.operands.iter().for_each(|path| self.remove(path));
        } else if name == "subtree"
            && options.operands.first().is_some_and(|action| !is_known(action))
        {
            self.record_unknown(
                "The action in `git subtree …` is computed. Write it out.".to_owned(),
            );
        } else if runs_others(name) {
            self.in_subshell(|walker| {
                walker.repeatedly(|walker| walker.run_by_git(name, arguments))
            })?;
        }
        Ok(())
    }

    fn run_by_git(&mut self, name: &str, arguments: &[String]) -> Walked<()> {
        let after = |word: &str| {
            arguments.iter().position(|argument| argument == word).map(|at| &arguments[at + 1..])
        };
        match (name, after("foreach"), after("run")) {
            ("submodule", Some(rest), _) => {
                self.state.folder = None;
                match &Options::leading(rest, "").operands[..] {
                    [line, rest @ ..] if line.contains(' ') => {
                        self.script(&format!("{line} {}", rest.join(" ")), "")
                    }
                    command => self.program(command, ""),
                }?;
            }
            ("bisect", _, Some(command)) => drop(self.program(command, "")?),
            ("for-each-repo", ..) => {
                self.state.folder = None;
                self.git(&Options::leading(arguments, "--config").operands, "")?;
            }
            _ => {
                const HOLDERS: Valued = "-x --exec --extcmd --tree-filter --index-filter --msg-filter \
                    --env-filter --commit-filter --upload-pack";
                for line in Options::anywhere(arguments, HOLDERS).values(HOLDERS) {
                    self.script(line, "")?;
                }
            }
        }
        Ok(())
    }
}

fn runs_others(name: &str) -> bool {
    is_among(name, "submodule bisect for-each-repo rebase difftool filter-branch fetch ls-remote")
}
