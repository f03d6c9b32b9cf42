//! Commands that change the shell's state, or whose output follows from their arguments.

use std::rc::Rc;

use crate::options::Options;
use crate::state::{ARGUMENTS, Footing};
use crate::text::{UNKNOWN, derived_from, is_known, unescape};
use crate::walker::{Walked, Walker};

impl Walker {
    /// `None` if `name` is not such a command.
    pub(crate) fn builtin(
        &mut self,
        name: &str,
        arguments: &[String],
        input: &str,
    ) -> Option<Walked> {
        let operands = || Options::leading(arguments, "").operands;
        match name {
            "echo" => return Some(Ok(echo(arguments))),
            "printf" => return Some(self.printf(arguments)),
            "cat" => return Some(self.cat(&operands(), input)),
            "eval" => return Some(self.eval(&operands().join(" "), input)),
            "source" | "." => return Some(self.source_file(&operands(), input)),
            "trap" => return Some(self.trap(&operands())),
            "which" | "type" | "realpath" | "readlink" => return Some(Ok(operands().join("\n"))),
            "dirname" => return Some(Ok(parent(&operands().concat()))),
            "pwd" => return Some(Ok(self.here())),
            "cd" | "pushd" | "popd" => self.change_folder(name, arguments),
            "return" => self.returns += 1,
            "alias" => self.define_aliases(arguments),
            "export" | "declare" | "typeset" | "local" | "readonly" => {
                self.declare(name, arguments)
            }
            "unset" => operands().iter().for_each(|name| self.state.set(name, "")),
            "read" | "mapfile" | "readarray" => self.read_into(name, arguments, input),
            "hash" => self.hash(arguments),
            "set" => self.set_arguments(arguments),
            "shift" => return Some(self.shift(arguments)),
            ":" | "true" | "false" | "test" | "[" | "exit" | "shopt" | "sleep" => {}
            _ => return None,
        }
        Some(Ok(String::new()))
    }

    pub(crate) fn here(&self) -> String {
        self.state
            .folder
            .as_ref()
            .map_or(UNKNOWN.into(), |folder| folder.to_string_lossy())
            .into_owned()
    }

    fn change_folder(&mut self, name: &str, arguments: &[String]) {
        let Options { given, operands } = Options::leading(arguments, "");
        let home = self.state.inherited("HOME").filter(|_| name == "cd");
        self.enter(operands.first().or(home.as_ref()).map_or(UNKNOWN, String::as_str));
        if operands.len() > 1
            || given.iter().any(|(option, _)| option != "-P")
            || self.state.get("CDPATH").is_some_and(|folders| !folders.is_empty())
        {
            self.state.footing = Footing::Unsure;
        } else if self.place(".").is_some_and(|here| self.folders.may_be_gone(&here)) {
            self.state.footing = Footing::IfCdWorked;
        }
        self.has_succeeded = self.state.footing == Footing::Sure;
    }

    fn eval(&mut self, source: &str, input: &str) -> Walked {
        if !is_known(source) {
            self.state.footing = Footing::Unsure;
        }
        self.script(source, input)
    }

    fn cat(&mut self, paths: &[String], input: &str) -> Walked {
        if !self.is_captured {
            return Ok(String::new());
        }
        if paths.is_empty() {
            self.spend(input.len())?;
            return Ok(input.to_owned());
        }
        paths.iter().map(|path| self.read_or_input(path, input)).collect()
    }

    pub(crate) fn read_or_input(&mut self, path: &str, input: &str) -> Walked {
        if !is_standard_input(path) {
            return self.read(path);
        }
        self.spend(input.len())?;
        Ok(input.to_owned())
    }

    fn printf(&mut self, arguments: &[String]) -> Walked {
        let options = Options::leading(arguments, "-v");
        let Some((format, values)) = options.operands.split_first() else {
            return Ok(String::new());
        };
        self.spend(format.len().saturating_mul(values.len() / format.matches('%').count().max(1)))?;
        let output = formatted(&unescape(format), values);
        let Some(name) = options.value("-v") else { return Ok(output) };
        self.state.set(name, &output);
        Ok(String::new())
    }

    /// The action is walked now and again at the end, when all that it calls is defined.
    fn trap(&mut self, operands: &[String]) -> Walked {
        if let [action, _, ..] = operands {
            self.deferred_script(action)?;
            self.traps.extend((!self.is_stored).then(|| action.clone()));
        }
        Ok(String::new())
    }

    fn define_aliases(&mut self, arguments: &[String]) {
        for (name, value) in arguments.iter().filter_map(|argument| argument.split_once('=')) {
            Rc::make_mut(&mut self.state.aliases).insert(name.to_owned(), value.into());
        }
    }

    /// `command` is `export`, `local` or one of their kind.
    pub(crate) fn declare(&mut self, command: &str, arguments: &[String]) {
        let names = arguments.iter().filter_map(|it| it.split('=').next()).map(str::to_owned);
        if command == "export" || arguments.iter().any(|it| it == "-x") {
            self.exported.extend(names);
        } else if command != "readonly" {
            self.locals.extend(names);
        }
        for (name, value) in arguments.iter().filter_map(|argument| argument.split_once('=')) {
            self.state.set(name, value);
        }
    }

    fn hash(&mut self, arguments: &[String]) {
        let options = Options::leading(arguments, "-p");
        if let (Some(path), [name]) = (options.value("-p"), &options.operands[..]) {
            self.define_aliases(&[format!("{name}={path}")]);
        }
    }

    fn read_into(&mut self, command: &str, arguments: &[String], input: &str) {
        let valued = if command == "read" { "-a -d -i -n -N -p -t -u" } else { "-d -n -O -s -u" };
        let options = Options::leading(arguments, valued);
        let line = input.trim();
        let is_whole = command == "read" && options.operands.len() == 1;
        let is_plain = is_whole && (1..4096).contains(&line.len()) && !line.contains(['\n', '\\']);
        let value = if is_plain { line.to_owned() } else { derived_from([input]) };
        let names = options.operands.iter().map(String::as_str).chain(options.value("-a"));
        names.chain(["REPLY", "MAPFILE"]).for_each(|name| self.state.set(name, &value));
    }

    fn set_arguments(&mut self, arguments: &[String]) {
        let operands = Options::leading(arguments, "-o").operands;
        let sets_options = arguments.first().is_some_and(|first| first.starts_with('+'));
        if !sets_options && (!operands.is_empty() || arguments == ["--"]) {
            let zero = self.state.get(ARGUMENTS).unwrap_or("bash").to_owned();
            self.state.replace(ARGUMENTS, Some([zero].into_iter().chain(operands).collect()));
        }
    }

    fn shift(&mut self, arguments: &[String]) -> Walked {
        let count = arguments.first().and_then(|count| count.parse().ok()).unwrap_or(1);
        if let Some(items) = self.state.items(ARGUMENTS) {
            self.spend_on(&items)?;
            let kept = items.iter().take(1).chain(items.iter().skip(1).skip(count));
            self.state.replace(ARGUMENTS, Some(kept.cloned().collect()));
        }
        Ok(String::new())
    }
}

pub(crate) fn is_standard_input(path: &str) -> bool {
    matches!(path, "-" | "/dev/stdin" | "/dev/fd/0" | "/proc/self/fd/0")
}

fn parent(path: &str) -> String {
    match path.rsplit_once('/') {
        Some((parent, _)) => parent,
        None if is_known(path) => ".",
        None => UNKNOWN,
    }
    .to_owned()
}

fn echo(arguments: &[String]) -> String {
    let is_flag = |word: &&String| {
        word.strip_prefix('-').is_some_and(|letters| letters.chars().all(|c| "neE".contains(c)))
    };
    let (flags, words) = arguments.split_at(arguments.iter().take_while(is_flag).count());
    let has = |letter| flags.iter().any(|flag| flag.contains(letter));
    let line = words.join(" ") + if has('n') { "" } else { "\n" };
    if has('e') { unescape(&line) } else { line }
}

/// The format is used again for as long as values are left.
fn formatted(format: &str, values: &[String]) -> String {
    let mut output = String::new();
    let mut values = values.iter();
    loop {
        let left = values.len();
        let mut rest = format;
        while let Some((before, directive)) = rest.split_once('%') {
            output += before;
            let mut after =
                directive.trim_start_matches(|c: char| "0123456789.-+# ".contains(c)).chars();
            match after.next() {
                Some('%') => output.push('%'),
                Some('b') => output += &unescape(values.next().map_or("", String::as_str)),
                _ => output += values.next().map_or("", String::as_str),
            }
            rest = after.as_str();
        }
        output += rest;
        if values.len() == 0 || values.len() == left {
            return output;
        }
    }
}
