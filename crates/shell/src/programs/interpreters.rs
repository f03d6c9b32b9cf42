//! Code in other languages that the line itself holds: `python -c`, `node -e`, a heredoc.
//!
//! The code is cut into tokens, and the strings given to anything that starts a process are walked
//! as commands. Code that only mentions git, to print or to write it, passes.

use std::collections::HashMap;

use super::tokens::{Token, tokens};
use crate::Kind;
use crate::options::{Options, Valued};
use crate::text::{UNKNOWN, is_among, names_git};
use crate::walker::{Walked, Walker};

const SPAWNERS: &str = "system popen Popen run call check_call check_output getoutput getstatusoutput \
    exec execSync execFile execFileSync execa execaSync spawn spawnSync execv execvp execl execlp \
    shell_exec passthru execute create_subprocess_exec create_subprocess_shell Command capture2 capture3";
const REPEATERS: &str = "for foreach while map forEach each def function sub";
/// How far the arguments of one call are read.
const MAX_CALL_TOKENS: usize = 200;

/// The options that hold code, and all the options that take a value.
fn code_options(language: &str) -> Option<(&'static str, Valued)> {
    Some(match language {
        "python" | "pypy" | "py" => ("-c", "-c -m -W -X"),
        "node" | "nodejs" | "bun" | "tsx" => {
            ("-e -p --eval --print", "-e -p -r --eval --print --require")
        }
        "perl" | "ruby" | "lua" | "rscript" => ("-e -E", "-e -E -I -M -r"),
        "php" => ("-r", "-r -d"),
        "awk" | "gawk" | "mawk" => ("", "-F -v -f"),
        _ => return None,
    })
}

impl Walker {
    pub(super) fn interpreter(
        &mut self,
        name: &str,
        arguments: &[String],
        input: &str,
    ) -> Option<Walked> {
        let language = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let (holders, valued) = code_options(language)?;
        let options = Options::leading(arguments, valued);
        let mut code: Vec<_> = options.values(holders).collect();
        let written =
            options.operands.first().and_then(|path| self.written.get(&self.locate(path))).cloned();
        match options.operands.first().map(String::as_str) {
            // In `node -pe CODE` the code is the first operand.
            Some(first) if language.ends_with("awk") || code == ["e"] => code.push(first),
            None | Some("-") if code.is_empty() && !options.has("-m") => code.push(input),
            _ => code.extend(written.as_deref()),
        }
        if language == "perl" && options.has("-i") {
            options.operands.iter().for_each(|path| self.touch(path));
        }
        let walked =
            self.in_subshell(|walker| walker.code(language, &code.join("\n"), &options.operands));
        Some(walked.map(|()| self.unknown_output(arguments, input)))
    }

    fn code(&mut self, language: &str, code: &str, operands: &[String]) -> Walked<()> {
        self.spend(code.len())?;
        let before = self.acts.len();
        let hints = ["git", "gh", "pi-eval"];
        if !hints.iter().any(|hint| code.contains(hint))
            && !operands.iter().any(|word| names_git(word))
        {
            return Ok(());
        }
        self.spend(8 * code.len())?;
        let tokens = tokens(language, code);
        self.state.folder.take_if(|_| code.contains("cwd") || code.contains("chdir"));
        let may_repeat =
            |token: &Token| matches!(token, Token::Name(name) if is_among(name, REPEATERS));
        let is_unclear = if tokens.iter().any(may_repeat) {
            self.repeatedly(|walker| walker.calls(&tokens))?
        } else {
            self.calls(&tokens)?
        };
        let mut texts = arguments_in(&tokens).chain(operands);
        if is_unclear && self.acts.len() == before && texts.any(|text| names_an_act(text)) {
            self.record_unknown(format!(
                "The {language} code starts a computed command that may be a commit or push. Run git directly."
            ));
        }
        Ok(())
    }

    /// Walks each call that starts a process, and says whether any of them is computed.
    fn calls(&mut self, tokens: &[Token]) -> Walked<bool> {
        let mut variables = HashMap::new();
        let mut is_unclear = false;
        for (position, token) in tokens.iter().enumerate() {
            let words = match (token, &tokens[position + 1..]) {
                (Token::Line(line), _) => vec![line.clone()],
                (Token::Name(name), [Token::Mark('='), value @ ..]) => {
                    let words = strings(value, &variables);
                    self.spend_on(&words)?;
                    variables.insert(*name, words);
                    continue;
                }
                (
                    Token::Name("git" | "index" | "origin"),
                    [
                        Token::Mark('.'),
                        Token::Name(method @ ("commit" | "push")),
                        Token::Mark('('),
                        ..,
                    ],
                ) => {
                    self.record(
                        if *method == "push" { Kind::Push } else { Kind::Commit },
                        format!("git {method}"),
                    );
                    continue;
                }
                (Token::Name(name), rest @ [Token::Mark('(') | Token::Text(_), ..])
                    if is_among(name, SPAWNERS) =>
                {
                    strings(rest, &variables)
                }
                _ => continue,
            };
            is_unclear |= self.spawned(&words)?;
        }
        Ok(is_unclear)
    }

    fn spawned(&mut self, words: &[String]) -> Walked<bool> {
        let words = match words {
            // The `exec` family names the program twice.
            [program, name, ..] if program.ends_with(name.as_str()) => &words[1..],
            _ => words,
        };
        let Some(first) = words.first() else { return Ok(false) };
        let before = self.acts.len();
        if first.contains(' ') {
            self.inner_script(&words.join(" "), "")?;
        } else {
            self.program(words, "")?;
        }
        let is_unclear = self.acts[before..].iter().any(|act| act.kind == Kind::Unknown);
        if is_unclear {
            self.acts.truncate(before);
        }
        Ok(is_unclear || first.starts_with(UNKNOWN))
    }
}

/// The strings of the expression that `tokens` start with; a name that holds none is unknown.
fn strings(tokens: &[Token], variables: &HashMap<&str, Vec<String>>) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut open = 0;
    for (position, token) in tokens.iter().enumerate().take(MAX_CALL_TOKENS) {
        let previous = position.checked_sub(1).map(|previous| &tokens[previous]);
        let next = tokens.get(position + 1);
        match token {
            Token::Mark('(' | '[') => open += 1,
            Token::Mark(')' | ']') if open > 1 => open -= 1,
            Token::Mark(')' | ']' | ';' | '{') => break,
            Token::Mark('\n') if open == 0 => break,
            Token::Name("args") if next == Some(&Token::Mark('=')) => {}
            Token::Name(_) if next == Some(&Token::Mark('=')) => break,
            Token::Name(_) if matches!(next, Some(Token::Text(_) | Token::Mark('.' | '('))) => {}
            Token::Name(name) => match variables.get(name) {
                Some(known)
                    if !known.is_empty() && known.iter().map(String::len).sum::<usize>() < 4096 =>
                {
                    words.extend(known.iter().take(MAX_CALL_TOKENS).cloned());
                }
                _ => words.push(UNKNOWN.to_owned()),
            },
            Token::Text(text) => match words.last_mut() {
                Some(last) if matches!(previous, Some(Token::Mark('+' | '.') | Token::Text(_))) => {
                    *last += text
                }
                _ => words.push(text.clone()),
            },
            _ => {}
        }
    }
    words
}

/// The strings that may be passed to a function, which leaves out the keys of a dictionary.
fn arguments_in<'a>(tokens: &'a [Token]) -> impl Iterator<Item = &'a String> {
    tokens.windows(2).filter_map(|pair| match pair {
        [Token::Text(text), next] if *next != Token::Mark(':') => Some(text),
        _ => None,
    })
}

/// Whether `text` is a gated subcommand with its arguments, or a line that has one after `git`.
fn names_an_act(text: &str) -> bool {
    let is_gated = |word: &str| is_among(word, "commit push");
    text.split_whitespace().next().is_some_and(is_gated)
        || text.split_whitespace().skip_while(|word| *word != "git").any(is_gated)
}
