//! The repositories that a line makes, and those that its commits and pushes would reach.

use std::path::PathBuf;

use crate::Target;
use crate::folders::MAX_CHANGES;
use crate::options::{Options, Valued};
use crate::text::{is_among, is_known};
use crate::walker::{Walked, Walker};

/// Stands for a remote that may be anywhere.
const ANYWHERE: &str = "/";
/// The options that do not change where a push goes.
const PLAIN_PUSH: &str = "-u --set-upstream -q --quiet -v --verbose -f --force --force-with-lease \
    -d --delete --all --tags --follow-tags --mirror --no-verify";

impl Walker {
    pub(super) fn commit_target(&self) -> Option<Target> {
        Some(Target::Repositories([&[self.repository()?], &self.origins[..]].concat()))
    }

    pub(super) fn push_target(&mut self, options: &Options) -> Walked<Option<Target>> {
        let reroutes = |key: &str| {
            !is_known(key)
                || ["remote", "url", "branch", "include"].iter().any(|it| key.starts_with(it))
        };
        let is_rerouted = self.given_settings()?.iter().any(|setting| reroutes(&setting.key));
        // A program such as `gh` may have added a remote.
        let is_known = options.has_only(PLAIN_PUSH)
            && !is_rerouted
            && !self.altered.contains(&PathBuf::from("/"));
        let Some(top) = self.repository().filter(|_| is_known) else { return Ok(None) };
        let is_name = |it: &&String| {
            it.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
                && !top.join(it).exists()
                && !self.is_folder(it)
        };
        let named = options.operands.first().filter(|it| !is_name(it)).map(|it| self.remote(it));
        let all = [&[top], &self.origins[..], &self.remotes[..], named.as_slice()];
        Ok(Some(Target::Repositories(all.concat())))
    }

    /// Git reads a relative path from the top of the repository.
    fn remote(&self, url: &str) -> PathBuf {
        let path = url.strip_prefix("file://").unwrap_or(url);
        let is_placed = path.starts_with('/') || self.repository() == self.place(".");
        self.existing(path).filter(|_| is_placed).unwrap_or_else(|| ANYWHERE.into())
    }

    /// Notes what the subcommand `name` does to repositories and their folders.
    pub(super) fn follow(&mut self, name: &str, arguments: &[String]) {
        const VALUED: Valued = "-b --initial-branch --template --object-format --ref-format";
        let options = Options::anywhere(arguments, if name == "init" { VALUED } else { "" });
        match (name, &options.operands[..]) {
            ("init", [] | [_]) => {
                let is_plain = options.has_only(&format!("{VALUED} -q --quiet --bare"));
                let inside = if options.has("--bare") { "objects" } else { ".git" };
                match self.place(options.operands.first().map_or(".", String::as_str)) {
                    Some(top) if is_plain && !self.is_redirected() => self.make(top.join(inside)),
                    Some(top) => self.folders.blur(&top),
                    None => {}
                }
            }
            ("clone", [source, folder])
                if options.has_only("-q --quiet")
                    && self.origins.len() < MAX_CHANGES
                    && !self.is_folder(folder)
                    && [".git", "objects"]
                        .iter()
                        .any(|it| self.existing(&format!("{source}/{it}")).is_some()) =>
            {
                self.origins.extend(self.place(source));
                self.place(folder).into_iter().for_each(|top| self.make(top.join(".git")));
            }
            ("remote", [action, .., url]) if is_among(action, "add set-url") => {
                let remote = if self.remotes.len() < MAX_CHANGES {
                    self.remote(url)
                } else {
                    ANYWHERE.into()
                };
                self.remotes.truncate(MAX_CHANGES);
                self.remotes.push(remote);
            }
            // These tie a folder that they name to another repository.
            ("clone" | "worktree" | "submodule" | "init", paths)
                if !paths.iter().any(|it| it == "foreach") =>
            {
                paths
                    .iter()
                    .take(MAX_CHANGES)
                    .for_each(|path| self.folders.blur(&self.locate(path)));
            }
            ("clean", _) => self.remove_folder("*"),
            _ => {}
        }
    }
}
