//! Follows the tree of a command line as a shell would run it.

use std::rc::Rc;

use crate::state::{ARGUMENTS, Footing};
use crate::syntax::{Assignment, Command, Redirect, Target, Value, Word};
use crate::text::{UNKNOWN, derived_from, fits, quoted};
use crate::walker::{Walked, Walker};

/// A `for` loop over more items than this is walked once, with an unknown item.
const MAX_ITEMS: usize = 32;

impl Walker {
    pub(crate) fn command(&mut self, command: &Command, input: &str) -> Walked {
        let waiting = self.sinks.len();
        let mut output = self.nested(|walker| walker.dispatch(command, input))?;
        for (path, sink) in self.sinks.split_off(waiting.min(self.sinks.len())) {
            let written = self.read(&path)?;
            output += &self.in_subshell(|walker| walker.command(&sink, &written))?;
        }
        if !self.is_captured {
            return Ok(String::new());
        }
        self.spend(output.len() / 4)?;
        Ok(output)
    }

    fn dispatch(&mut self, command: &Command, input: &str) -> Walked {
        match command {
            Command::Simple(assignments, words) => self.simple(assignments, words, input),
            Command::Sequence(commands) => {
                commands.iter().map(|command| self.command(command, input)).collect()
            }
            Command::Conditional(first, branches) => self.conditional(first, branches, input),
            Command::Chain(links) => self.chain(links, input),
            Command::Pipeline(stages) => self.pipeline(stages, input),
            Command::Subshell(inner) => self.in_subshell(|walker| walker.command(inner, input)),
            Command::While(body) => self.repeat(body, input),
            Command::For { name, items, body } => self.for_loop(name, items, body, input),
            Command::Case(subject, arms) => self.case(subject, arms, input),
            Command::Function(name, body) => {
                Rc::make_mut(&mut self.state.functions).insert(name.clone(), Rc::clone(body));
                Ok(String::new())
            }
            Command::Test(words) => self.fields(words).map(|_| String::new()),
            Command::Redirected(inner, redirects) => self.redirected(inner, redirects, input),
        }
    }

    fn conditional(&mut self, first: &Command, branches: &[Command], input: &str) -> Walked {
        let mut outputs = vec![self.command(first, input)?];
        for branch in branches {
            outputs.push(self.in_branch(|walker| walker.command(branch, input))?);
        }
        Ok(outputs.concat())
    }

    /// What follows a command that cannot fail is as sure to run as that one.
    fn chain(&mut self, mut links: &[Command], input: &str) -> Walked {
        let (mut output, mut before) = (String::new(), self.state.footing);
        while let Some((link, rest)) = links.split_first() {
            before = self.state.footing;
            self.has_succeeded = true;
            output += &self.command(link, input)?;
            links = rest;
            if !self.has_succeeded || !matches!(link, Command::Simple(..)) {
                break;
            }
        }
        let rest: Walked = self.in_branch(|walker| {
            let follow = |link| {
                if (before, walker.state.footing) == (Footing::Sure, Footing::IfCdWorked) {
                    walker.state.footing = Footing::Sure;
                }
                before = walker.state.footing;
                walker.command(link, input)
            };
            links.iter().map(follow).collect()
        });
        Ok(output + &rest?)
    }

    fn pipeline(&mut self, stages: &[Command], input: &str) -> Walked {
        let Some((last, feeding)) = stages.split_last() else { return Ok(String::new()) };
        let mut piped = None;
        for stage in feeding {
            let input = piped.as_deref().unwrap_or(input);
            piped =
                Some(self.in_subshell(|walker| {
                    walker.capturing(|walker| walker.command(stage, input))
                })?);
        }
        self.in_subshell(|walker| walker.command(last, piped.as_deref().unwrap_or(input)))
    }

    /// A second pass sees what the first one changed.
    fn repeat(&mut self, body: &Command, input: &str) -> Walked {
        self.repeatedly(|walker| {
            let before = Rc::clone(&walker.state.variables);
            let output = walker.in_branch(|walker| walker.command(body, input))?;
            if before != walker.state.variables {
                walker.in_branch(|walker| walker.command(body, input))?;
            }
            Ok(output)
        })
    }

    fn for_loop(&mut self, name: &str, items: &[Word], body: &Command, input: &str) -> Walked {
        let mut items = self.fields(items)?;
        if items.is_empty() || items.len() > MAX_ITEMS {
            items = vec![derived_from(&items)];
        }
        self.repeatedly(|walker| {
            let pass = |item: &String| {
                walker.state.set(name, item);
                walker.in_branch(|walker| walker.command(body, input))
            };
            items.iter().map(pass).collect()
        })
    }

    /// A stored script often has one arm for each of its uses, so there only the arms that can
    /// match count.
    fn case(&mut self, subject: &Word, arms: &[(Vec<Word>, Command)], input: &str) -> Walked {
        let subject = self.text(subject)?;
        let mut output = String::new();
        for (patterns, body) in arms {
            let mut may_run = !self.is_stored;
            for pattern in patterns {
                may_run |= fits(&self.text(pattern)?, &subject) != Some(false);
            }
            if may_run {
                output += &self.in_branch(|walker| walker.command(body, input))?;
            }
        }
        Ok(output)
    }

    fn redirected(&mut self, inner: &Command, redirects: &[Redirect], input: &str) -> Walked {
        let mut fed = None;
        let mut destinations = Vec::new();
        for Redirect { descriptor, target } in redirects {
            match target {
                Target::Write(word) | Target::Append(word) => {
                    let appends = matches!(target, Target::Append(_));
                    destinations.push((self.text(word)?, appends, descriptor.unwrap_or(1) == 1));
                }
                _ => match (descriptor.unwrap_or(0), self.source(target)?) {
                    (0, text) => fed = Some(text),
                    (other, text) => self.write(&format!("/dev/fd/{other}"), &text, false)?,
                },
            }
        }
        let input = fed.as_deref().unwrap_or(input);
        // `$(< file)` gives the file's text.
        if matches!(inner, Command::Simple(assignments, words) if assignments.is_empty() && words.is_empty())
            && destinations.is_empty()
        {
            return Ok(input.to_owned());
        }
        let receiver = destinations.iter().rposition(|(_, _, takes_output)| *takes_output);
        for (position, (path, appends, _)) in destinations.iter().enumerate() {
            if Some(position) != receiver {
                self.touch(path);
            } else if !appends {
                self.truncate(path);
            }
        }
        if receiver.is_none() {
            return self.command(inner, input);
        }
        let output = self.capturing(|walker| walker.command(inner, input))?;
        for (path, appends, _) in &destinations {
            self.write(path, &output, *appends)?;
        }
        Ok(String::new())
    }

    /// What an input redirection feeds to its command.
    fn source(&mut self, target: &Target) -> Walked {
        match target {
            Target::Heredoc(body) => body.get().map_or(Ok(String::new()), |body| self.text(body)),
            Target::HereString(word) => Ok(self.text(word)? + "\n"),
            Target::ReadDescriptor(word) => {
                let path = format!("/dev/fd/{}", self.text(word)?);
                self.read(&path)
            }
            Target::Read(word) | Target::Write(word) | Target::Append(word) => {
                let path = self.text(word)?;
                self.read(&path)
            }
        }
    }

    fn simple(&mut self, assignments: &[Assignment], words: &[Word], input: &str) -> Walked {
        let argv = self.fields_reading(words, input)?;
        let mut shadowed = Vec::new();
        for assignment in assignments {
            let items = self.assigned(assignment, input)?;
            shadowed
                .push((&assignment.name, self.state.replace(&assignment.name, Some(items.into()))));
        }
        if argv.is_empty() {
            return Ok(String::new());
        }
        self.exported.extend(assignments.iter().map(|it| it.name.clone()));
        let output = self.invoke(&argv, input);
        for (name, items) in shadowed.into_iter().rev() {
            self.state.replace(name, items);
        }
        output
    }

    fn assigned(&mut self, assignment: &Assignment, input: &str) -> Walked<Vec<String>> {
        let keeps = assignment.appends || assignment.index.is_some();
        let kept = self.state.items(&assignment.name).filter(|_| keeps);
        let mut items = kept.map_or_else(Vec::new, |items| items.to_vec());
        self.spend_on(&items)?;
        match &assignment.value {
            Value::Array(words) => items.extend(self.fields_reading(words, input)?),
            Value::Scalar(word) => {
                let value = self.text_reading(word, input)?;
                let index = assignment.index.as_ref().map(|index| self.text(index)).transpose()?;
                match index.map_or(Ok(0), |index| index.parse::<usize>()) {
                    Ok(index) if index == items.len() => items.push(value),
                    Ok(index) if index < items.len() && assignment.appends => {
                        items[index] += &value
                    }
                    Ok(index) if index < items.len() => items[index] = value,
                    _ => items = vec![derived_from(items.iter().chain([&value]))],
                }
            }
        }
        Ok(items)
    }

    /// Runs an alias, a function or else a program.
    fn invoke(&mut self, argv: &[String], input: &str) -> Walked {
        let Some((name, arguments)) = argv.split_first() else { return Ok(String::new()) };
        let before = self.acts.len();
        if let Some(alias) =
            self.state.aliases.get(name).cloned().filter(|_| !self.is_running(name))
        {
            let line = format!("{alias}{}", quoted(arguments));
            let output = self.call(name, |walker| walker.script(&line, input))?;
            // Whether a shell expands aliases depends on its options, so both readings count.
            if self.acts.len() > before {
                return Ok(output);
            }
        }
        let Some(body) = self.state.functions.get(name).cloned() else {
            return self.program(argv, input);
        };
        let outer = self.state.replace(ARGUMENTS, Some(argv.into()));
        let output = self.call(&quoted(argv), |walker| {
            walker.in_function(|walker| walker.command(&body, input))
        });
        self.state.replace(ARGUMENTS, outer);
        // The definition may have been in a branch that was not taken.
        if name == "git" && self.acts.len() == before {
            self.program(argv, UNKNOWN)?;
        }
        output
    }
}
