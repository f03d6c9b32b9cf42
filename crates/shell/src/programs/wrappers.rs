//! Programs that run the command in their arguments.

use crate::options::{Options, Valued};
use crate::text::{UNKNOWN, is_among, name_length, split_words};
use crate::walker::{Walked, Walker};

/// A wrapper's options that take a value, and how many operands come before the command.
fn layout(name: &str) -> Option<(Valued, usize)> {
    Some(match name {
        "builtin" | "command" | "nohup" | "setsid" | "busybox" | "toybox" | "unbuffer"
        | "chronic" | "noglob" | "nocorrect" | "winpty" => ("", 0),
        "env" => ("-u -C -S -a -P --unset --chdir --split-string --argv0", 0),
        "sudo" | "doas" => {
            ("-u -g -C -D -h -p -r -t -T -U -R --user --group --chdir --host --prompt", 0)
        }
        "exec" => ("-a", 0),
        "time" => ("-f -o --format --output", 0),
        "timeout" | "gtimeout" => ("-k -s --kill-after --signal", 1),
        "nice" => ("-n --adjustment", 0),
        "ionice" => ("-c -n --class --classdata", 0),
        "stdbuf" => ("-i -o -e --input --output --error", 0),
        "caffeinate" => ("-t -w", 0),
        "flock" => ("-w -E --timeout --wait --conflict-exit-code", 1),
        "taskset" | "chrt" => ("", 1),
        _ => return None,
    })
}

impl Walker {
    pub(super) fn wrapper(
        &mut self,
        name: &str,
        arguments: &[String],
        input: &str,
    ) -> Option<Walked> {
        let Some((valued, skipped)) = layout(name) else {
            return self.line_runner(name, arguments, input);
        };
        let options = Options::leading(arguments, valued);
        let command = options.operands.get(skipped..).unwrap_or_default();
        Some(match (name, command) {
            ("command", _) if options.has("-v -V") => Ok(command.join("\n")),
            ("command" | "builtin", _) => self.program(command, input),
            ("flock", [option, line]) if is_among(option, "-c --command") => {
                self.inner_script(line, input)
            }
            ("sudo" | "doas", []) if options.has("-s -i") => self.inner_script(input, ""),
            ("env" | "sudo", _) => self.in_subshell(|walker| walker.env(&options, input)),
            _ => self.in_subshell(|walker| walker.program(command, input)),
        })
    }

    fn env(&mut self, options: &Options, input: &str) -> Walked {
        if let Some(folder) = options.value("-C -D --chdir") {
            self.enter(folder);
        }
        if let Some(line) = options.value("-S --split-string").filter(|line| !line.is_empty()) {
            let argv = [
                vec!["env".to_owned()],
                split_words(&line.replace("\\_", " ")),
                options.operands.clone(),
            ];
            return self.program(&argv.concat(), input);
        }
        let is_setting =
            |word: &&String| *word == "-" || name_length(word) > 0 && word.contains('=');
        let count = options.operands.iter().take_while(is_setting).count();
        let (settings, command) = options.operands.split_at(count);
        self.declare("export", settings);
        self.program(command, input)
    }

    /// Programs that hand some of their arguments, or their input, to a shell.
    fn line_runner(&mut self, name: &str, arguments: &[String], input: &str) -> Option<Walked> {
        Some(match name {
            "watch" => self
                .deferred_script(
                    &Options::leading(arguments, "-n -q --interval").operands.join(" "),
                )
                .and_then(|_| self.possible_wrapper(arguments, input))
                .map(|()| UNKNOWN.to_owned()),
            "ssh" => self.in_subshell(|walker| walker.ssh(arguments, input)),
            "script" | "su" | "runuser" | "sg" => {
                let options = Options::anywhere(arguments, "-c --command");
                match options.value("-c --command") {
                    Some(line) => self.inner_script(line, input),
                    None => self
                        .possible_wrapper(arguments, "")
                        .and_then(|()| self.inner_script(input, "")),
                }
            }
            "at" | "batch" => self.deferred_script(input),
            "crontab" => {
                input.lines().map(|entry| self.deferred_script(scheduled_command(entry))).collect()
            }
            "tmux" | "screen" | "hyperfine" | "concurrently" | "entr" | "watchexec" | "nodemon" => {
                self.each_as_line(arguments, input)
            }
            _ => return None,
        })
    }

    fn ssh(&mut self, arguments: &[String], input: &str) -> Walked {
        const VALUED: Valued = "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w";
        let from_host = Options::leading(arguments, VALUED).operands;
        let command = Options::leading(from_host.get(1..).unwrap_or_default(), VALUED).operands;
        self.state.folder = None;
        if command.is_empty() {
            self.script(input, "")
        } else {
            self.script(&command.join(" "), input)
        }
    }

    fn each_as_line(&mut self, arguments: &[String], input: &str) -> Walked {
        self.possible_wrapper(arguments, input)?;
        let lines = arguments.iter().filter(|argument| argument.contains(' '));
        lines.map(|line| self.certain_only(|walker| walker.deferred_script(line))).collect()
    }
}

/// The command of a crontab entry, after its five time fields or its `@daily`.
fn scheduled_command(entry: &str) -> &str {
    let fields = if entry.starts_with('@') { 1 } else { 5 };
    (0..fields).fold(entry, |rest, _| {
        rest.trim_start().split_once([' ', '\t']).map_or("", |(_, rest)| rest)
    })
}
