//! Programs that change files: they may write a script that the line then runs, or remove a hook.

use std::path::Path;

use crate::files::is_git_config;
use crate::options::Options;
use crate::text::{derived_from, is_among};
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
                arguments
                    .iter()
                    .filter(|word| !word.starts_with('-'))
                    .for_each(|path| self.remove(path));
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
            "tee" => return Some(self.tee(arguments, input)),
            _ => return None,
        };
        Some(walked.map(|()| self.unknown_output(arguments, input)))
    }

    fn tee(&mut self, arguments: &[String], input: &str) -> Walked {
        let options = Options::anywhere(arguments, "");
        for path in &options.operands {
            self.write(path, input, options.has("-a --append"))?;
        }
        Ok(input.to_owned())
    }

    fn copy(&mut self, name: &str, arguments: &[String]) -> Walked<()> {
        let options = Options::anywhere(arguments, "-t -m --target-directory --mode");
        let (target, sources) =
            match (options.value("-t --target-directory"), options.operands.split_last()) {
                (Some(target), _) => (target, &options.operands[..]),
                (None, Some((target, sources))) => (target.as_str(), sources),
                (None, None) => return Ok(()),
            };
        // Files that go into git's folder of hooks are judged by their own names.
        if !Path::new(target).ends_with("hooks") || options.has("-r -R -a -T --recursive") {
            self.touch(target);
        }
        for source in sources {
            if name == "mv" {
                self.remove(source);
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

    fn sed(&mut self, arguments: &[String]) -> Walked<()> {
        let options = Options::anywhere(arguments, "-e -f --expression --file");
        if !options.has("-i --in-place") {
            return Ok(());
        }
        let scripts = usize::from(!options.has("-e -f --expression --file"));
        let names_hooks = arguments.iter().any(|word| word.to_lowercase().contains("hookspath"));
        let inserted = derived_from(arguments);
        for path in options.operands.iter().skip(scripts) {
            self.touch(path);
            let located = self.locate(path);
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
