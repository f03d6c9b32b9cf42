//! Programs that change files: they may write a script that the line then runs, or remove a hook.

use std::path::Path;

use super::rewrites;
use crate::files::{is_git_config, is_guarded};
use crate::options::Options;
use crate::text::{UNKNOWN, derived_from, is_among};
use crate::walker::{Walked, Walker};

impl Walker {
    pub(super) fn editor(
        &mut self,
        name: &str,
        arguments: &[String],
        input: &str,
    ) -> Option<Walked> {
        let walked = match name {
            "chmod" if arguments.first().is_some_and(|mode| is_among(mode, "+x u+x a+x 755")) => {
                Ok(())
            }
            "rm" | "rmdir" | "unlink" | "shred" | "truncate" | "chmod" | "chown" | "trash" => {
                for path in arguments.iter().filter(|word| !word.starts_with('-')) {
                    self.remove(path);
                    self.remove_folder(path);
                }
                self.has_succeeded = arguments.first().is_some_and(|it| is_among(it, "-rf -fr"));
                Ok(())
            }
            "dd" => {
                arguments
                    .iter()
                    .filter_map(|word| word.strip_prefix("of="))
                    .for_each(|path| self.touch(path));
                Ok(())
            }
            "cp" | "mv" | "ln" | "install" => self.copy(name, arguments),
            "sed" | "gsed" => self.sed(arguments),
            "tee" | "sponge" => return Some(self.tee(name, arguments, input)),
            "mkdir" => {
                self.make_folders(arguments);
                Ok(())
            }
            "mktemp" => return self.make_temporary(arguments).map(Ok),
            // Scripts use it to name a new folder.
            "date" if arguments == ["+%s"] => return Some(Ok("4194305\n".to_owned())),
            "jq" => return self.jq(arguments, input).transpose(),
            _ => return None,
        };
        Some(walked.map(|()| self.unknown_output(arguments, input)))
    }

    fn tee(&mut self, name: &str, arguments: &[String], input: &str) -> Walked {
        let options = Options::anywhere(arguments, "");
        for path in &options.operands {
            // `tee` empties the file while an earlier part of the pipe may still be reading it.
            if name == "tee" && self.was_read.contains(&self.locate(path)) {
                self.touch(path);
            }
            self.write(path, input, options.has("-a --append"))?;
        }
        Ok(input.to_owned())
    }

    /// What `jq` prints for one of the gate's files, if that can be told.
    fn jq(&mut self, arguments: &[String], input: &str) -> Walked<Option<String>> {
        let options = Options::anywhere(arguments, "--indent");
        let is_plain = options.has_only("-c -S --indent --tab");
        let (filter, text) = match &options.operands[..] {
            _ if !is_plain || !self.is_captured => return Ok(None),
            [filter, path] if is_guarded(&self.locate(path)) => (filter, self.read(path)?),
            [filter] if !self.was_read.is_empty() => (filter, input.to_owned()),
            _ => return Ok(None),
        };
        self.spend(16 * (text.len() + filter.len()))?;
        Ok(rewrites::jq(filter, &text))
    }

    fn copy(&mut self, name: &str, arguments: &[String]) -> Walked<()> {
        let options = Options::anywhere(arguments, "-t -m --target-directory --mode");
        let (target, sources) =
            match (options.value("-t --target-directory"), options.operands.split_last()) {
                (Some(target), _) => (target, &options.operands[..]),
                (None, Some((target, sources))) => (target.as_str(), sources),
                (None, None) => return Ok(()),
            };
        let is_into_folder =
            (self.is_folder(target) || Path::new(target).ends_with("hooks")) && !options.has("-T");
        for source in sources {
            self.carry_links(name, source, target, is_into_folder);
        }
        if let ([source], "cp", false) = (sources, name, is_into_folder)
            && options.has("-r -R -a")
            && self.existing(source).is_some()
        {
            self.make_folders(&[target.to_owned()]);
        }
        if let ([source], "cp" | "mv", false) = (sources, name, is_into_folder)
            && options.has_only("-f -p -v")
            && is_guarded(&self.locate(target))
        {
            let is_altered = self.locate(source).ancestors().any(|it| self.altered.contains(it));
            let text = if is_altered { UNKNOWN.to_owned() } else { self.read(source)? };
            if name == "mv" {
                self.remove(source);
            }
            return self.write(target, &text, false);
        }
        // Files that go into git's folder of hooks are judged by their own names.
        if !Path::new(target).ends_with("hooks") || options.has("-r -R -a -T --recursive") {
            self.touch(target);
        }
        for source in sources {
            if name == "mv" {
                self.remove(source);
                self.remove_folder(source);
            }
            if let Some(file) = Path::new(source).file_name() {
                self.touch(&format!("{target}/{}", file.display()));
            }
            self.spend(target.len())?;
            self.copies.insert(self.locate(target), source.clone());
            if self.written.contains_key(&self.locate(source)) {
                let text = self.read(source)?;
                self.write(target, &text, false)?;
            }
        }
        Ok(())
    }

    /// Notes where a link or a working tree may arrive.
    fn carry_links(&mut self, name: &str, source: &str, target: &str, is_into_folder: bool) {
        let from = self.locate(source);
        let tree = if source.ends_with('*') { from.parent().unwrap_or(&from) } else { &from };
        if name == "cp" && !from.is_symlink() && !tree.join(".git").exists() {
            return;
        }
        let inside = from.file_name().filter(|_| is_into_folder && !source.ends_with(['.', '*']));
        self.folders.blur(&self.locate(target).join(inside.unwrap_or_default()));
    }

    fn sed(&mut self, arguments: &[String]) -> Walked<()> {
        let options = Options::anywhere(arguments, "-e -f --expression --file");
        if !options.has("-i --in-place") {
            return Ok(());
        }
        let scripts = usize::from(!options.has("-e -f --expression --file"));
        let names_hooks = arguments.iter().any(|word| word.to_lowercase().contains("hookspath"));
        let inserted = derived_from(arguments);
        for path in options.operands.iter().skip(scripts) {
            let located = self.locate(path);
            if is_guarded(&located)
                && let Some(text) = rewrites::sed(&options, &self.read(path)?)
            {
                self.write(path, &text, false)?;
                continue;
            }
            self.touch(path);
            if names_hooks && is_git_config(&located) {
                self.redirects_hooks();
            }
            if self.written.contains_key(&located) {
                self.write(path, &format!("\n{inserted}"), true)?;
            }
        }
        Ok(())
    }
}
