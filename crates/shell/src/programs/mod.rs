//! What each program does with its arguments.

mod batches;
mod editors;
mod interpreters;
mod rewrites;
mod shells;
mod tokens;
mod tools;
mod wrappers;

use crate::Kind;
use crate::git::is_own;
use crate::text::{SUSPECT, derived_from, fits, for_message, is_among, is_known};
use crate::walker::{Walked, Walker};

/// Programs that take their arguments as text or file names, and run none of them.
const INERT: &str = "grep egrep fgrep rg ag ack ls head tail wc sort uniq cut diff cmp man info help \
    whatis apropos tldr whereis less more bat jq yq mkdir mktemp touch stat file tree du date seq basename \
    curl wget pgrep ps logger history compgen complete cowsay figlet column paste nl fold pytest";
/// Programs, besides the inert ones, that run no command which the line does not show.
const PLAIN: &str =
    "git cd pwd echo printf cat sed find which test [ true false sleep rm mv cp tee";
/// The same for the subcommands of any program, as in `cargo test git commit`.
const INERT_SUBCOMMANDS: &str = "test bench help info search show logs install download";
/// Programs whose output can spell anything, whatever their input looks like.
const DECODERS: &str = "base64 base32 basenc xxd rev tr uudecode openssl gunzip zcat";
/// What a glob in a program's name is tried against.
const GLOBBED: [&str; 6] = ["git", "bash", "sh", "env", "gh", "pi-eval"];

/// The name that decides what a program is: file systems may ignore case, and Windows adds `.exe`.
pub(crate) fn program_name(path: &str) -> String {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path).to_ascii_lowercase();
    let name = name.strip_suffix(".exe").unwrap_or(&name);
    let is_glob = name.contains(['*', '?', '[']);
    let matched = GLOBBED.into_iter().find(|known| is_glob && fits(name, known) == Some(true));
    matched.unwrap_or(name).to_owned()
}

impl Walker {
    /// Walks a program or builtin with its arguments, and gives what it prints.
    pub(crate) fn program(&mut self, argv: &[String], input: &str) -> Walked {
        let Some((path, arguments)) = argv.split_first() else { return Ok(String::new()) };
        self.spend_on(argv)?;
        // Any argument may be a path from the current folder.
        let folder = self.state.folder.as_ref().unwrap_or(&self.start).as_os_str().len();
        self.spend(input.len() / 8 + arguments.len() * folder)?;
        self.nested(|walker| {
            let name = program_name(path);
            walker.is_opaque |=
                name == "pytest" || !is_among(&name, INERT) && !is_among(&name, PLAIN);
            // Only the builtin moves the shell.
            if is_among(&name, "cd pushd") && name != *path {
                walker.state.folder = None;
                return Ok(String::new());
            }
            walker.has_succeeded = false;
            if let Some(walked) = walker.known_program(&name, arguments, input) {
                walker.has_succeeded &= is_among(&name, "cd mkdir mktemp rm");
                return walked;
            }
            if path.contains('/')
                && let Some(output) = walker.executable(argv, input)?
            {
                return Ok(output);
            }
            if is_among(&name, DECODERS) {
                return Ok(SUSPECT.to_owned());
            } else if is_among(&name, "npm pnpm yarn") && tools::bumps_version(arguments) {
                walker.record(Kind::Commit, format!("{name} version"));
            } else if !is_known(&name) {
                walker.unnamed_program(&name, arguments, input)?;
            } else if !is_among(&name, INERT)
                && !arguments.first().is_some_and(|first| is_among(first, INERT_SUBCOMMANDS))
            {
                walker.possible_wrapper(arguments, input)?;
            }
            if !is_among(&name, INERT) {
                walker.run_unseen();
            }
            Ok(walker.unknown_output(arguments, input))
        })
    }

    fn known_program(&mut self, name: &str, arguments: &[String], input: &str) -> Option<Walked> {
        self.launcher(name, arguments, input)
            .or_else(|| self.builtin(name, arguments, input))
            .or_else(|| self.wrapper(name, arguments, input))
            .or_else(|| self.batch(name, arguments, input))
            .or_else(|| self.editor(name, arguments, input))
    }

    /// The programs that are looked for among the arguments of an unknown one.
    fn launcher(&mut self, name: &str, arguments: &[String], input: &str) -> Option<Walked> {
        self.git_program(name, arguments, input)
            .or_else(|| self.shell(name, arguments, input))
            .or_else(|| self.interpreter(name, arguments, input).inspect(|_| self.run_unseen()))
            .or_else(|| self.tool(name, arguments, input).inspect(|_| self.run_unseen()))
    }

    pub(crate) fn unknown_output(&self, arguments: &[String], input: &str) -> String {
        if !self.is_captured {
            return String::new();
        }
        derived_from(arguments.iter().map(String::as_str).chain([input]))
    }

    /// A program whose name is computed may be git, a shell or a wrapper.
    fn unnamed_program(&mut self, name: &str, arguments: &[String], input: &str) -> Walked<()> {
        let before = self.acts.len();
        self.possible_wrapper(arguments, input)?;
        if self.acts.len() > before {
            return Ok(());
        }
        self.certain_only(|walker| walker.git(arguments, input))?;
        // Followed by a subcommand, the name cannot hold one too.
        let is_name_alone =
            arguments.first().is_some_and(|first| is_own(first.trim_start_matches("--")));
        if self.acts.drain(before..).count() > 0 || name.starts_with(SUSPECT) && !is_name_alone {
            let line = for_message(&format!("{name} {}", arguments.join(" ")));
            self.record_unknown(format!(
                "`{}` runs a command that is computed and may be git. Write the command out.",
                line.trim_end()
            ));
        }
        Ok(())
    }

    /// Any program may run its arguments, anywhere and any number of times.
    fn possible_wrapper(&mut self, arguments: &[String], input: &str) -> Walked<()> {
        let before = self.acts.len();
        for (position, argument) in arguments.iter().enumerate() {
            if self.acts.len() > before
                || is_among(argument, "echo printf grep rg pytest jest vitest")
            {
                break;
            }
            let rest = &arguments[position + 1..];
            self.in_subshell(|walker| {
                walker.state.folder = None;
                walker.repeatedly(|walker| {
                    walker.certain_only(|walker| walker.guess(argument, rest, input))
                })
            })?;
        }
        Ok(())
    }

    fn guess(&mut self, argument: &str, rest: &[String], input: &str) -> Walked {
        const RUNS: &str = "-c -x -s --command --cmd --exec --run --call --shell";
        match (argument.split_once('='), rest.first()) {
            (Some((option, line)), _) if is_among(option, RUNS) => self.script(line, input),
            (None, Some(line)) if is_among(argument, RUNS) => {
                self.script(line.trim_start_matches([':', '!']), input)
            }
            _ if argument.contains("://") => Ok(String::new()),
            _ => match self.launcher(&program_name(argument), rest, input) {
                Some(walked) => self.spend_on(rest).and(walked),
                None => Ok(String::new()),
            },
        }
    }
}
