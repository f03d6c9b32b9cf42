//! The tree of a parsed command line, keeping only what decides which programs run.

use std::cell::OnceCell;
use std::rc::Rc;

pub(crate) enum Command {
    Simple(Vec<Assignment>, Vec<Word>),
    Sequence(Vec<Command>),
    /// A command, and those that run or not depending on it: `&&`, `||` and the arms of `if`.
    Conditional(Box<Command>, Vec<Command>),
    /// Commands joined by `&&` alone.
    Chain(Vec<Command>),
    Pipeline(Vec<Command>),
    Subshell(Box<Command>),
    While(Box<Command>),
    For {
        name: String,
        items: Vec<Word>,
        body: Box<Command>,
    },
    Case(Word, Vec<(Vec<Word>, Command)>),
    Function(String, Rc<Command>),
    /// Words that are expanded but not run: `[[ ]]` and `(( ))`.
    Test(Vec<Word>),
    Redirected(Box<Command>, Vec<Redirect>),
}

pub(crate) struct Assignment {
    pub name: String,
    pub index: Option<Word>,
    pub appends: bool,
    pub value: Value,
}

pub(crate) enum Value {
    Scalar(Word),
    Array(Vec<Word>),
}

pub(crate) struct Redirect {
    pub descriptor: Option<u32>,
    pub target: Target,
}

pub(crate) enum Target {
    Read(Word),
    ReadDescriptor(Word),
    Write(Word),
    Append(Word),
    HereString(Word),
    /// Filled in when the parser reaches the end of the line.
    Heredoc(Rc<OnceCell<Word>>),
}

pub(crate) type Word = Vec<Part>;

pub(crate) enum Part {
    Bare(String),
    Quoted(String),
    Parameter {
        parameter: Parameter,
        quoted: bool,
    },
    Substitution {
        command: Command,
        quoted: bool,
    },
    /// `<(command)`
    ReadFrom(Command),
    /// `>(command)`
    WriteTo(Rc<Command>),
    /// Text whose substitutions run but whose value is not followed, such as arithmetic.
    Opaque(Word),
}

#[derive(Default)]
pub(crate) struct Parameter {
    /// `!` or `#`, if one stands before the name.
    pub prefix: Option<u8>,
    pub name: String,
    pub index: Option<Word>,
    /// All that follows the name, such as `:-default`.
    pub operation: Word,
}
