//! What a heading or a label says of the items that it stands over, in English or Korean.

use pi_eval_core::pattern;
use regex::Regex;

// A label is matched whole, in lower case, with one blank between words.
pattern!(STEPS: Regex = concat!(
    r"^(?:(?:the|proposed|implementation|work|action|execution|development|main|sub) ?)*",
    r"(?:steps?|tasks?|task list|to ?dos?|to ?do list|plan|items|what to (?:do|build)|breakdown)$",
    r"|^(?:(?:구현|작업|개발|실행|진행|세부|상세) ?)?(?:단계|작업|절차|순서|계획|할 ?일|해야 ?할 ?일)(?: ?(?:목록|항목|상세|내용))*$",
));
pattern!(WORK: Regex = concat!(
    r"^(?:(?:the|proposed|functional|implementation|main) )*",
    r"(?:checklist|implementation|work|changes|requirements|deliverables|features|(?:in )?scope(?: of work)?)$",
    r"|^(?:(?:기능|구현|작업|개발) ?)?(?:체크 ?리스트|구현|요구|변경|범위)(?: ?(?:사항|목록|항목|내용))?$",
));
pattern!(NO_WORK: Regex = concat!(
    r"^(?:(?:known|open|potential|possible|key|main|other|additional|explicit|explicitly|rejected) )*",
    r"(?:out of scope|not in scope|non ?goals?|exclu(?:ded|sions)|(?:what )?(?:we a?re )?not (?:included|planned|doing|now)",
    r"|won t (?:do|have|fix)|future(?: (?:work|ideas|enhancements|improvements|possibilities|considerations))?",
    r"|later|deferred|follow ?ups?|nice to haves?|stretch(?: goals?)?",
    r"|risks?|concerns?|question|(?:open|unresolved) questions?|alternatives?(?: considered)?|assumptions?|caveats?|note|nb",
    r"|see also|acceptance|(?:acceptance|success|exit) criteria|definition of done|done when|test(?:ing)? plan",
    r"|(?:steps |how )?to reproduce|repro(?:duction)?(?: steps)?)$",
    r"|^(?:이번에는? )?(?:범위 ?(?:밖|외|제외)|제외(?: ?(?:범위|대상))?|비 ?목표|목표가 아닌 ?것|하지 ?않(?:을|는) ?(?:것|일)",
    r"|위험(?: ?요[소인])?|리스크|(?:미해결|미결|열린|남은) ?(?:질문|문제|쟁점|이슈)?|(?:검토한 )?대안|가정|재현 ?(?:방법|절차|단계|순서)",
    r"|참고(?:할 ?만한)?(?: ?(?:자료|문헌))?|비고|(?:인수|수용|완료|성공) ?(?:기준|조건)|(?:향후|추후) ?(?:과제|계획|작업|개선)?)(?: ?(?:사항|항목))?$",
));
pattern!(CONTEXT: Regex = concat!(
    r"^(?:(?:additional )?context|background|overview|summary|introduction|motivation|rationale|why|problem(?: statement)?|goals?",
    r"|(?:current|expected|actual) (?:state|behaviou?r)|environment|user stories|(?:success )?metrics|verification",
    r"|notes|questions|constraints?|limitations?|drawbacks|trade ?offs|(?:known|open) issues|references?",
    r"|dependencies|prior art|related(?: work)?|links|resources|examples?|glossary|appendix|faq|(?:table of )?contents",
    r"|authors?|owners?|reviewers|stakeholders|(?:start )?date|types? of changes?",
    r"|개요|배경|요약|소개|동기|목적|목표|현황|문제점?|질문|(?:제약|고려|주의)(?: ?(?:사항|조건))?|한계|메모|예시|용어|부록|목차|링크|작성[자일]|담당자)$",
));
pattern!(STAGE: Regex = r"(?i)^\W*(?:step|phase|task|stage|milestone)\W*[0-9]|\b(?:steps|tasks)\b|단계");
pattern!(JOINT: Regex = r" and |[&/,]| 및 |[와과] ");
pattern!(ORNAMENT: Regex = r"\([^)]*\)|<[^>]*>|^\W*[0-9][0-9.]*[.)]? ");
pattern!(INLINE: Regex = r"^\W*?(?:\[([^\]]+)\] |\(([^)]+)\)|\*\*([^*]+)\*\*|(.+?)(?:[:：]| [-–—] ))");
pattern!(EXCLUDES: Regex = concat!(
    r"(?i)out[ -]of[ -]scope|not in scope|non-?goal|won.t (?:do|fix)|[(:–—-] ?not (?:needed|planned|now)|future work",
    r"|범위 ?[밖외]|범위에서 제외|\?$|^~~",
));
pattern!(WARNS: Regex = concat!(
    r"(?i)\b(?:not?|never|avoid|skip|except|exclud\w*|without|later|future|backlog|optional|risk\w*|question\w*|problem\w*",
    r"|issues?|alternative\w*|options?|assum\w*|current\w*|already|today|criteria|see|considered|mind)\b|n.t\b",
    r"|않|말 것|금지|제외|위험|문제|질문|대안|현재|참고|나중|향후|추후",
));

/// What a label stands over.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Sense {
    Steps,
    /// A part of the work, as "Phase 2" is. The heading itself may be the step.
    Stage,
    /// What is wanted, as under "Requirements". Other lists may hold more of it.
    Work,
    /// What is not to be built, wherever it stands.
    NoWork,
    /// The same under a heading. At the head of an item, it may also name a part of the work.
    Context,
    Unknown,
}

impl Sense {
    /// Of a label such as `2. Risks and mitigations`, whose first part decides.
    pub fn of(label: &str) -> Self {
        let label = ORNAMENT.replace_all(label, " ").to_lowercase();
        let mut parts = JOINT.split(&label).map(|part| {
            let words = part.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty());
            match Vec::from_iter(words).join(" ") {
                it if NO_WORK.is_match(&it) => Self::NoWork,
                it if CONTEXT.is_match(&it) => Self::Context,
                it if STEPS.is_match(&it) => Self::Steps,
                it if WORK.is_match(&it) => Self::Work,
                _ => Self::Unknown,
            }
        });
        let first = parts.next().unwrap_or(Self::Unknown);
        let is_mixed = parts.any(|it| it != Self::Unknown && it.is_aside() != first.is_aside());
        if is_mixed { Self::Unknown } else { first }
    }

    /// Of a heading, which may go on after its label.
    pub fn of_heading(text: &str) -> Self {
        match (Self::at_head_of(text), Self::of(text)) {
            (Self::NoWork, _) => Self::NoWork,
            (_, Self::Unknown) if STAGE.is_match(text) => Self::Stage,
            (_, sense) => sense,
        }
    }

    /// Of the label that opens a line, as in `Risk: the file is large`.
    pub fn at_head_of(line: &str) -> Self {
        let label = INLINE.captures(line).and_then(|it| it.iter().skip(1).flatten().next());
        label.map_or(Self::Unknown, |label| Self::of(label.as_str()))
    }

    pub fn is_aside(self) -> bool {
        matches!(self, Self::NoWork | Self::Context)
    }
}

/// Whether an item asks a question, or speaks of what is not to be done.
pub(super) fn may_exclude(item: &str) -> bool {
    EXCLUDES.is_match(item)
}

/// Whether these words may bring in a list of something else than steps.
pub(super) fn warns(lead: &str) -> bool {
    WARNS.is_match(lead) || EXCLUDES.is_match(lead)
}
