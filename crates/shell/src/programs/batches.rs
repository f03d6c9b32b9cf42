//! Programs that run one command for many items.

use crate::options::Options;
use crate::text::{UNKNOWN, derived_from, is_among, quoted, split_words};
use crate::walker::{Walked, Walker};

/// More items than this are walked as one unknown item.
const MAX_ITEMS: usize = 32;

impl Walker {
    pub(super) fn batch(
        &mut self,
        name: &str,
        arguments: &[String],
        input: &str,
    ) -> Option<Walked> {
        let walk = match name {
            "xargs" => Self::xargs,
            "parallel" => Self::parallel,
            "find" | "fd" | "fdfind" => Self::find,
            _ => return None,
        };
        let walked =
            self.in_subshell(|walker| walker.repeatedly(|walker| walk(walker, arguments, input)));
        Some(walked.map(|()| self.unknown_output(arguments, input)))
    }

    fn xargs(&mut self, arguments: &[String], input: &str) -> Walked<()> {
        const VALUED: &str =
            "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars";
        let options = Options::leading(arguments, VALUED);
        let listed = options.value("-a --arg-file").map(|path| self.read(path)).transpose()?;
        let input = listed.as_deref().unwrap_or(input);
        let input = if input.is_empty() { UNKNOWN } else { input };
        let placeholder = options
            .value("-I -J -i --replace")
            .map(|mark| if mark.is_empty() { "{}" } else { mark });
        let is_by_line = placeholder.is_some() || options.has("-0 -d --null --delimiter");
        let items = few(if is_by_line { lines(input) } else { split_words(input) });
        if let Some(placeholder) = placeholder {
            return items
                .iter()
                .try_for_each(|item| self.filled(&options.operands, placeholder, item));
        }
        let size = options.value("-n -L --max-args").and_then(|size| size.parse().ok());
        for chunk in
            items.chunks(size.unwrap_or(MAX_ITEMS).max(1)).filter(|_| !options.operands.is_empty())
        {
            self.program(&[&options.operands, chunk].concat(), "")?;
        }
        Ok(())
    }

    fn filled(&mut self, template: &[String], placeholder: &str, item: &str) -> Walked<()> {
        let uses: usize = template.iter().map(|word| word.matches(placeholder).count()).sum();
        self.spend(uses.saturating_mul(item.len()))?;
        let argv: Vec<_> = template.iter().map(|word| word.replace(placeholder, item)).collect();
        self.program(&argv, "").map(drop)
    }

    fn parallel(&mut self, arguments: &[String], input: &str) -> Walked<()> {
        let operands =
            Options::leading(arguments, "-j -n -N -P -S -a --jobs --joblog --halt").operands;
        let mut groups = operands.split(|word| word.starts_with(":::"));
        let template = groups.next().unwrap_or_default().join(" ");
        let given: Vec<_> = groups.flatten().cloned().collect();
        for item in few(if given.is_empty() { lines(input) } else { given }) {
            let (line, item) = match template.as_str() {
                "" => ("{}".to_owned(), item),
                line if line.contains("{}") => (line.to_owned(), quoted(&[item])),
                line => (format!("{line} {{}}"), quoted(&[item])),
            };
            self.filled(&["eval".to_owned(), line], "{}", &item)?;
        }
        Ok(())
    }

    fn find(&mut self, arguments: &[String], _input: &str) -> Walked<()> {
        let root =
            arguments.first().filter(|root| !root.starts_with('-')).map_or(".", String::as_str);
        let found = format!("{root}/{UNKNOWN}");
        let mut rest = arguments;
        while let Some((action, after)) = rest.split_first() {
            rest = after;
            if action == "-delete" {
                self.touch(root);
            } else if is_among(action, "-exec -execdir -ok -okdir -x -X --exec --exec-batch") {
                let end =
                    after.iter().position(|word| word == ";" || word == "+").unwrap_or(after.len());
                if action.ends_with("dir") {
                    self.state.folder = None;
                }
                self.filled(&after[..end], "{}", &found)?;
                rest = &after[end..];
            }
        }
        Ok(())
    }
}

fn lines(input: &str) -> Vec<String> {
    input.split(['\n', '\0']).filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

fn few(items: Vec<String>) -> Vec<String> {
    if (1..=MAX_ITEMS).contains(&items.len()) { items } else { vec![derived_from(items)] }
}
