//! Nunjucks templates, rendered by MiniJinja, whose syntax is nearly the same.

use std::borrow::Cow;
use std::io;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::ValueKind;
use minijinja::{Environment, Error, ErrorKind, UndefinedBehavior};
use pi_eval_core::patterns;
use regex::{Captures, Regex};
use serde_json::{Value, json};

use super::javascript::{dumped, printed};
use super::order::for_template;
use crate::limits::{MAX_RENDERED_BYTES, MAX_TEMPLATE_STEPS};

patterns! {
    UNCLOSED: Regex = r"(?m)\{%[^%]*$|\{\{[^}]*$|\{#[^#]*$";
    TAG: Regex = r"(?s)\{%[-\s]*raw[-\s]*%\}.*?\{%[-\s]*endraw[-\s]*%\}|(\{\{.*?\}\}|\{%.*?%\})";
    LOOP_OVER_PAIRS: Regex = r"(?s)^(\{%-?\s*for\s+\w+\s*,\s*\w+\s+in\s)(.+?)(-?%\})$";
    LENGTH: Regex = r#""[^"]*"|'[^']*'|(\.length\b)"#;
}

pub(super) struct Templates {
    engine: Environment<'static>,
    /// Variables that have a value only while promptfoo runs. `env` may hold keys, and is never read.
    unknown: Vec<String>,
}

/// Variables that quote themselves would otherwise grow without end.
struct Capped(Vec<u8>);

impl io::Write for Capped {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.0.len() + bytes.len() > MAX_RENDERED_BYTES {
            true => Err(io::ErrorKind::FileTooLarge.into()),
            false => self.0.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Nunjucks can loop over an object's keys and values at once, and has JavaScript's `length`.
fn in_jinja(source: &str) -> Cow<'_, str> {
    if !source.contains(".length") && !source.contains("{%") {
        return source.into();
    }
    TAG.replace_all(source, |found: &Captures| {
        let Some(tag) = found.get(1) else { return found[0].to_owned() };
        let length = |it: &Captures| it.get(1).map_or(&it[0], |_| "|dot_length").to_owned();
        let tag = LENGTH.replace_all(tag.as_str(), length);
        LOOP_OVER_PAIRS.replace(&tag, "${1}(${2})|as_pairs ${3}").into_owned()
    })
}

impl Templates {
    /// `stored` names the variables that hold the replies to other tests.
    pub fn new(stored: impl Iterator<Item = String>) -> Self {
        let mut engine = Environment::new();
        if let Ok(syntax) = SyntaxConfig::builder().keep_trailing_newline(true).build() {
            engine.set_syntax(syntax);
        }
        engine.set_fuel(Some(MAX_TEMPLATE_STEPS));
        engine.set_undefined_behavior(UndefinedBehavior::Chainable);
        engine.add_filter("dump", |value: minijinja::Value| dumped(&value));
        engine.add_filter("as_pairs", |value: minijinja::Value| match value.kind() {
            ValueKind::Map => minijinja::filters::items(&value),
            _ => Ok(value),
        });
        engine.add_filter("dot_length", |value: minijinja::Value| {
            match (value.as_str(), value.kind()) {
                (Some(text), _) => text.encode_utf16().count().into(),
                (_, ValueKind::Seq) => value.len().into(),
                _ => value.get_attr("length").unwrap_or_default(),
            }
        });
        engine.set_formatter(|out, _, value| {
            let unprintable = || Error::new(ErrorKind::InvalidOperation, "it prints an object");
            Ok(out.write_str(&printed(&json!(value)).ok_or_else(unprintable)?)?)
        });
        let unknown = ["env", "_conversation"].map(str::to_owned).into_iter().chain(stored);
        Self { engine, unknown: unknown.collect() }
    }

    /// The error says why the text cannot be had.
    pub fn render(&self, source: &str, vars: &Value) -> Result<String, String> {
        // promptfoo takes a text with a tag that its line does not close as it stands.
        if !source.contains('{') || UNCLOSED.is_match(source) {
            return Ok(source.to_owned());
        }
        let failed = |error: Error| {
            if error.kind() == ErrorKind::WriteFailure {
                return format!("a template gives more than {MAX_RENDERED_BYTES} bytes");
            }
            let cause = error.detail().map_or_else(|| error.kind().to_string(), str::to_owned);
            format!("a template cannot be rendered: {cause}")
        };
        let source = &in_jinja(source);
        let template = self.engine.template_from_str(source).map_err(failed)?;
        let suspects =
            self.unknown.iter().filter(|name| source.contains(*name) && vars.get(name).is_none());
        for name in suspects {
            if template.undeclared_variables(false).contains(name) {
                return Err(format!("`{name}` is known only while promptfoo runs"));
            }
        }
        let mut text = Capped(Vec::new());
        template.render_captured_to(for_template(vars), &mut text).map_err(failed)?;
        Ok(String::from_utf8_lossy(&text.0).into_owned())
    }

    /// Renders each string inside a value.
    pub fn render_within(&self, value: &mut Value, vars: &Value) -> Result<(), String> {
        match value {
            Value::String(text) => self.render(text, vars).map(|rendered| *text = rendered),
            Value::Array(items) => items.iter_mut().try_for_each(|it| self.render_within(it, vars)),
            Value::Object(map) => map.values_mut().try_for_each(|it| self.render_within(it, vars)),
            _ => Ok(()),
        }
    }

    /// A variable may quote others. One that only looks like a template stays as it is.
    pub fn render_variable(&self, text: &str, vars: &Value) -> Result<String, String> {
        let Ok(template) = self.engine.template_from_str(text) else { return Ok(text.to_owned()) };
        let is_defined = |name: &String| vars.get(name).is_some() || self.unknown.contains(name);
        match template.undeclared_variables(false).iter().all(is_defined) {
            true => self.render(text, vars),
            false => Ok(text.to_owned()),
        }
    }
}
