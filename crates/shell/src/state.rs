//! What a shell remembers from one command to the next.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::rc::Rc;

use crate::syntax::Command;
use crate::text::derived_from;

/// The name under which the positional parameters are kept, with `$0` first.
pub(crate) const ARGUMENTS: &str = "@";

/// One of git's settings.
#[derive(Clone)]
pub(crate) struct GitSetting {
    /// In lower case.
    pub key: String,
    pub value: String,
}

impl GitSetting {
    pub fn new(key: &str, value: &str) -> Self {
        Self { key: key.to_lowercase(), value: value.to_owned() }
    }
}

/// How sure it is that the shell is in [`State::folder`].
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Footing {
    #[default]
    Sure,
    /// The folder was there, but something may have removed it before the `cd`.
    IfCdWorked,
    Unsure,
}

/// Cheap to copy, as every subshell and branch does.
#[derive(Clone, Default)]
pub(crate) struct State {
    pub folder: Option<PathBuf>,
    pub footing: Footing,
    /// Every variable is an array; a plain one has one item.
    pub variables: Rc<BTreeMap<String, Rc<[String]>>>,
    /// The variables that may not be set here after all, such as those that were not exported.
    pub doubtful: Rc<BTreeSet<String>>,
    pub functions: Rc<BTreeMap<String, Rc<Command>>>,
    pub aliases: Rc<BTreeMap<String, Rc<str>>>,
}

impl State {
    pub fn items(&self, name: &str) -> Option<Rc<[String]>> {
        self.variables.get(name).cloned()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name)?.first().map(String::as_str)
    }

    /// A variable of the line or else of the hook's environment, which the agent's shell shares.
    pub fn inherited(&self, name: &str) -> Option<String> {
        self.get(name)
            .map(str::to_owned)
            .or_else(|| std::env::var(name).ok())
            .filter(|value| !value.is_empty())
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.replace(name, Some([value.to_owned()].into()));
    }

    pub fn replace(&mut self, name: &str, items: Option<Rc<[String]>>) -> Option<Rc<[String]>> {
        if self.doubtful.contains(name) {
            Rc::make_mut(&mut self.doubtful).remove(name);
        }
        let variables = Rc::make_mut(&mut self.variables);
        match items {
            Some(items) => variables.insert(name.to_owned(), items),
            None => variables.remove(name),
        }
    }

    pub fn doubt(&mut self, is_doubtful: impl Fn(&String) -> bool) {
        let names = self.variables.keys().filter(|name| is_doubtful(name));
        Rc::make_mut(&mut self.doubtful).extend(names.cloned());
    }

    /// How many entries a change may have to copy.
    pub fn size(&self) -> usize {
        self.variables.len() + self.functions.len() + self.aliases.len()
    }

    /// Forgets whatever differs from `other`, for when either may be the true state.
    pub fn merge(&mut self, other: &Self) {
        self.footing = self.footing.max(other.footing);
        if self.folder != other.folder {
            self.folder = None;
        }
        if Rc::ptr_eq(&self.variables, &other.variables) {
            return;
        }
        let doubtful = Rc::clone(&self.doubtful);
        for (name, theirs) in other.variables.iter() {
            let ours = self.items(name).unwrap_or_else(|| Rc::clone(theirs));
            let agree = Rc::ptr_eq(&ours, theirs) || ours == *theirs;
            let blurred = || [derived_from(ours.iter().chain(theirs.iter()))].into();
            self.replace(name, Some(if agree { Rc::clone(theirs) } else { blurred() }));
        }
        self.doubt(|name| doubtful.contains(name) || other.doubtful.contains(name));
    }
}
