//! The part that a word plays in telling an answer from the numbers around it.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Word {
    /// Starts a conclusion: "so", "therefore".
    So,
    /// Names a result: "total", "left".
    Total,
    /// "Rounded", after which the rounded number is the answer.
    Round,
    /// Leads to a value: "is", "costs".
    Is,
    /// Starts a phrase whose number mostly qualifies the answer: "in", "after", "per".
    Qualifier,
    /// Leads to the answer about as often as not: "by", "at", "with".
    Preposition,
    /// Points at something already known: "the", "all", "his".
    The,
    Of,
    To,
    From,
    Between,
    /// Starts a subordinate clause: "if", "because".
    If,
    /// "That" or "who".
    That,
    Pronoun,
    But,
    Not,
    /// "Instead" or "rather".
    Instead,
    Or,
    And,
    /// "Maybe" or "either".
    Maybe,
    /// Changes nothing: "about", "exactly".
    Filler,
    /// Is numbered rather than counted: "step", "figure".
    Label,
    Month,
    /// "Plus" or "times".
    Operator,
    Minus,
    /// "Decimal" or "significant", which describe the precision.
    Precision,
    /// May say that the speaker gives up: "cannot", "impossible".
    Unable,
    Other,
}

/// Calls `look_up` with a short word in lower case, without allocating.
pub(super) fn with_lower_case<T>(word: &str, look_up: impl Fn(&str) -> Option<T>) -> Option<T> {
    if !word.bytes().any(|byte| byte.is_ascii_uppercase()) {
        return look_up(word);
    }
    let mut buffer = [0; 16];
    let lower = buffer.get_mut(..word.len())?;
    lower.copy_from_slice(word.as_bytes());
    lower.make_ascii_lowercase();
    look_up(std::str::from_utf8(lower).ok()?)
}

/// Classifies a word in lower case.
#[rustfmt::skip]
pub(super) fn classify(word: &str) -> Word {
    match word {
        "so" | "therefore" | "thus" | "hence" | "finally" | "consequently"
        | "leaving" | "giving" | "meaning" | "means" | "totaling" | "totalling"
        | "donc" | "daher" | "somit" | "entonces" | "tanto" | "portanto"
        | "quindi" => Word::So,
        "total" | "altogether" | "overall" | "together" | "combined"
        | "result" | "answer" | "left" | "remain" | "remains" | "now" | "final"
        | "conclusion" | "insgesamt" | "всего" | "итого" => Word::Total,
        "round" | "rounds" | "rounded" | "rounding" => Word::Round,
        "is" | "are" | "was" | "were" | "be" | "equals" | "equal" | "it's"
        | "that's" | "get" | "gets" | "gives" | "makes" | "leaves" | "yields"
        | "costs" | "cost" | "takes" | "take" | "needs" | "need" | "totals"
        | "comes" | "becomes" | "ist" | "sind" | "beträgt" | "est" | "sont" | "es"
        | "son" | "é" | "são" | "è" | "sono" => Word::Is,
        "in" | "on" | "for" | "over" | "after" | "before" | "per" | "than"
        | "within" | "during" | "across" | "among" | "out" | "into" | "until"
        | "under" | "nearest" | "en" | "pour" | "para" | "für" | "nach"
        | "après" | "después" | "durante" | "pendant" | "dopo" | "em" | "dans" | "за" | "sur"
        | "von" | "из" => Word::Qualifier,
        "by" | "at" | "with" | "mit" | "avec" | "con" | "por" => Word::Preposition,
        "the" | "all" | "each" | "every" | "these" | "those" | "his" | "her"
        | "their" | "its" | "your" | "our" | "first" | "last" | "next"
        | "other" | "original" | "both" | "los" | "las" | "les" | "den" => Word::The,
        "of" => Word::Of,
        "to" => Word::To,
        "from" => Word::From,
        "between" => Word::Between,
        "if" | "since" | "because" | "when" | "given" | "assuming" | "as"
        | "which" | "where" | "while" | "although" | "though" | "including"
        | "unless" | "once" | "based" | "using" | "compared" | "whereas"
        | "excluding" | "otherwise" | "weil" | "wenn" | "porque" | "si" => Word::If,
        "that" | "who" => Word::That,
        "he" | "she" | "they" | "we" | "you" | "it" | "there" | "will"
        | "would" => Word::Pronoun,
        "but" | "however" | "yet" => Word::But,
        "not" | "isn't" | "aren't" | "wasn't" | "never" | "nor" | "neither"
        | "nicht" | "pas" => Word::Not,
        "instead" | "rather" => Word::Instead,
        "or" | "oder" | "ou" | "o" | "или" => Word::Or,
        "and" => Word::And,
        "maybe" | "perhaps" | "possibly" | "either" => Word::Maybe,
        "about" | "approximately" | "approx" | "roughly" | "around"
        | "exactly" | "precisely" | "only" | "just" | "a" | "an" | "still"
        | "indeed" | "simply" | "nearly" | "almost" | "probably" | "likely"
        | "definitely" | "clearly" | "actually" | "usd" | "rs" | "also"
        | "then" | "up" | "down" => Word::Filler,
        "step" | "case" | "part" | "question" | "problem" | "figure"
        | "table" | "rule" | "rules" | "steps" | "method" | "equation"
        | "example" | "section" | "confidence" | "page" | "error" => Word::Label,
        "january" | "february" | "march" | "april" | "may" | "june" | "july"
        | "august" | "september" | "october" | "november" | "december" => Word::Month,
        "plus" | "times" | "x" | "divided" | "multiplied" | "mod" => Word::Operator,
        "minus" | "negative" => Word::Minus,
        "decimal" | "decimals" | "significant" | "sig" | "dp" => Word::Precision,
        "cannot" | "can't" | "unable" | "impossible" | "insufficient"
        | "don't" | "enough" | "possible" | "information" | "details" | "solution" => Word::Unable,
        _ => Word::Other,
    }
}

/// Words of languages that are written without spaces, or with particles attached.
#[rustfmt::skip]
pub(super) const EASTERN: &[(&str, Word)] = &[
    ("所以", Word::So), ("因此", Word::So), ("따라서", Word::So), ("그러므로", Word::So), ("したがって", Word::So),
    ("よって", Word::So), ("一共", Word::Total), ("共", Word::Total), ("剩", Word::Total), ("총", Word::Total),
    ("合計", Word::Total), ("不是", Word::Not), ("因为", Word::If), ("如果", Word::If), ("是", Word::Is), ("为", Word::Is),
    ("等于", Word::Is), ("或者", Word::Or), ("或", Word::Or), ("또는", Word::Or), ("または", Word::Or), ("第", Word::The),
    ("每", Word::The), ("负", Word::Minus), ("마이너스", Word::Minus), ("マイナス", Word::Minus), ("约", Word::Filler),
    ("約", Word::Filler), ("약", Word::Filler),
];
