//! Inner shells and script files.

use super::program_name;
use crate::builtins::is_standard_input;
use crate::state::{ARGUMENTS, Footing};
use crate::text::{SUSPECT, UNKNOWN, is_among, is_known, quoted, split_words};
use crate::walker::{Walked, Walker};

const SHELLS: &str = "sh bash rbash zsh dash ash ksh mksh yash fish csh tcsh";

impl Walker {
    pub(super) fn shell(
        &mut self,
        name: &str,
        arguments: &[String],
        input: &str,
    ) -> Option<Walked> {
        if is_among(name, "pwsh powershell cmd") {
            let start = arguments
                .iter()
                .position(|word| is_among(&word.to_lowercase(), "-c -command /c /k"));
            let line = start.map(|start| arguments[start + 1..].join(" "));
            return Some(self.inner_script(&line.unwrap_or_default(), input));
        }
        is_among(name, SHELLS)
            .then(|| self.in_subshell(|walker| walker.posix_shell(name, arguments, input)))
    }

    fn posix_shell(&mut self, name: &str, arguments: &[String], input: &str) -> Walked {
        let (letters, operands) = shell_options(arguments);
        if letters.contains('n') {
            return Ok(String::new());
        }
        self.state.doubt(|name| !self.exported.contains(name));
        if let Some(startup) = self.state.get("BASH_ENV").map(str::to_owned) {
            self.source_file(&[startup], "")?;
        }
        let named = |rest: &[String]| [&[name.to_owned()], rest].concat().into();
        match operands {
            [line, rest @ ..] if letters.contains('c') => {
                self.state.replace(
                    ARGUMENTS,
                    Some(if rest.is_empty() { named(rest) } else { rest.into() }),
                );
                self.script(line, input)
            }
            [_, ..] if !letters.contains('s') => {
                self.state.replace(ARGUMENTS, Some(operands.into()));
                self.source_file(operands, input)
            }
            _ => {
                self.state.replace(ARGUMENTS, Some(named(operands)));
                self.script(input, "")
            }
        }
    }

    /// Walks the script `argv[0]` in the current shell.
    pub(crate) fn source_file(&mut self, argv: &[String], input: &str) -> Walked {
        let Some(path) = argv.first() else { return Ok(String::new()) };
        if argv.len() > 1 {
            self.state.replace(ARGUMENTS, Some(argv.into()));
        }
        if is_standard_input(path) {
            return self.script(input, "");
        }
        let located = self.locate(path);
        let source = self.contents(&located)?;
        self.is_opaque = true;
        if !source.as_deref().is_some_and(is_known) {
            self.state.footing = Footing::Unsure;
        }
        let Some(source) = source else { return Ok(UNKNOWN.to_owned()) };
        self.state.set("BASH_SOURCE", path);
        self.call(&format!("{}{}", located.display(), quoted(&argv[1..])), |walker| {
            if walker.written.contains_key(&located) {
                walker.script(&source, input)
            } else {
                Ok(walker.stored_script(&source, input))
            }
        })
    }

    /// Follows a path to the program that it links to, or the script that it holds.
    pub(super) fn executable(&mut self, argv: &[String], input: &str) -> Walked<Option<String>> {
        let Some((path, arguments)) = argv.split_first() else { return Ok(None) };
        let located = self.locate(path);
        let linked = || located.canonicalize().ok().map(|real| real.to_string_lossy().into_owned());
        let source = self.copies.get(&located).cloned().or_else(linked);
        if source.is_some_and(|source| program_name(&source) == "git") {
            return self.git(arguments, input).map(Some);
        }
        let Some(text) = self.contents(&located)? else { return Ok(None) };
        let first_line = text.lines().next().unwrap_or_default();
        let runner = match first_line.strip_prefix("#!") {
            Some(line) => split_words(line),
            // A downloaded program or a compiled one is not a script to follow.
            None if text.contains('\0') || text == UNKNOWN || text == SUSPECT => return Ok(None),
            None => vec!["sh".to_owned()],
        };
        let before = self.acts.len();
        let output =
            self.call(&quoted(argv), |walker| walker.program(&[&runner, argv].concat(), input))?;
        Ok((self.acts.len() > before).then_some(output))
    }
}

/// The one-letter options of a shell, and the operands after them.
fn shell_options(arguments: &[String]) -> (String, &[String]) {
    let mut letters = String::new();
    let mut rest = arguments;
    while let Some((option, after)) =
        rest.split_first().filter(|(word, _)| word.starts_with(['-', '+']))
    {
        let takes_value = match option.as_str() {
            "--" | "-" => return (letters, after),
            "--command" => {
                letters.push('c');
                false
            }
            long if long.starts_with("--") => is_among(long, "--rcfile --init-file"),
            short => {
                letters.extend(short.strip_prefix('-'));
                short.contains(['o', 'O'])
            }
        };
        rest = after.get(usize::from(takes_value)..).unwrap_or_default();
    }
    (letters, rest)
}
