//! The words of a debate's pages, in each language that has them.

use std::fmt::Display;

use pi_eval_report::words::count;

use crate::language::Language;
use crate::record::Stop;
use crate::setup::Setup;
use crate::text::reading::Label;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phrases {
    English,
    Korean,
}

/// A method for each phrase, whose arguments fill its gaps.
macro_rules! phrases {
    ($($name:ident($($gap:ident),*) $english:literal $korean:literal)*) => {
        impl Phrases {$(
            pub fn $name(self $(, $gap: impl Display)*) -> String {
                self.pick(format_args!($english), format_args!($korean)).to_string()
            }
        )*}
    };
}

/// A method for each thing that is counted.
macro_rules! counts {
    ($($name:ident $noun:literal $korean:literal)*) => {
        impl Phrases {$(
            pub fn $name(self, number: usize) -> String {
                self.pick(count(number, $noun), format!($korean, number))
            }
        )*}
    };
}

counts! {
    rounds "round" "{}라운드"
    turns "turn" "발언 {}회"
    calls "call" "호출 {}회"
    reports "report" "보고 {}건"
    quotations "quotation" "인용 {}건"
}

phrases! {
    debate(topic) "Debate: {topic}" "토론: {topic}"
    cast(style, speakers) "Style {style}, with {speakers}" "방식: {style}, 토론자: {speakers}"
    moderated(name) ", moderated by {name}" ", 사회자: {name}"
    on_trust(claim) "On trust, by allow_unverified: {claim}" "allow_unverified로 검증 없이 받아들임: {claim}"
    stopped(why) "Stopped {why}" "종료: {why}"
    stopped_after(why, rounds) "Stopped {why}, after {rounds}" "{rounds} 만에 종료: {why}"
    unfinished(rounds, limit) "Unfinished, after {rounds} of {limit}" "미완료: {limit}라운드 중 {rounds} 진행"
    progress(done, limit) "{done} of {limit} rounds are done" "{limit}라운드 중 {done}라운드 완료"
    running(progress) "Running: {progress}" "진행 중: {progress}"
    paused(why) "Paused: {why}" "일시 중지: {why}"
    cost_unknown() "cost unknown" "비용 알 수 없음"
    at_least(cost) "cost unknown, at least {cost}" "비용 알 수 없음, 최소 {cost}"
    covered(read, all, percent)
        "Sources covered: {read} of {all} passages ({percent}%)"
        "자료를 다룬 범위: {all}개 구절 중 {read}개 ({percent}%)"
    uncovered()
        "The rest was seen only where it bore on a turn. `resume --rounds` reads on."
        "나머지는 발언과 관련된 구절만 보았습니다. `resume --rounds`로 이어서 읽습니다."
    unsent(reports) "Not yet sent: {reports}" "아직 보내지 않음: {reports}"
    files(dir, names) "In {dir}: {names}" "{dir} 폴더: {names}"
    to_go_on(command) "To go on, run `{command}`" "계속하려면 `{command}`를 실행하세요"

    round(number) "Round {number}" "{number}라운드"
    speech(round, phase, name) "Round {round}, {phase}: {name}" "{round}라운드, {phase}: {name}"
    research(name, round, calls)
        "{name} did private research in round {round}: {calls}"
        "{name}, {round}라운드 비공개 조사: {calls}"
    steer(round, name) "Moderator, after round {round}: {name}" "사회자, {round}라운드 후: {name}"
    report(first, last, name) "Report on rounds {first} to {last}: {name}" "{first}~{last}라운드 보고: {name}"
    last_report(first, last, name)
        "Last report on rounds {first} to {last}: {name}" "{first}~{last}라운드 최종 보고: {name}"
    conclusion_by(name) "Conclusion, written by {name}" "결론, 작성: {name}"
    by_moderator(name) "Written by the moderator, {name}." "작성: 사회자 {name}"
    by_party(name) "Written by {name}, a party to the debate." "작성: 토론 당사자 {name}"
    moderator() "Moderator" "사회자"
    changed(name, settings)
        "From here on, {name}'s config has changed in: {settings}"
        "여기서부터 {name}의 설정이 바뀜: {settings}"
    invented(text)
        "Invented or altered quotation, not found in the sources: {text}"
        "지어냈거나 바꾼 인용, 자료에 없음: {text}"
    verified(source, text) "Quotation verified in {source}: {text}" "{source}에서 확인된 인용: {text}"
    searched(text) "Quotation verified in its search results: {text}" "검색 결과에서 확인된 인용: {text}"
    hearsay(text) "Quotation from the debate, which is no evidence: {text}" "토론 중에 나온 말의 인용, 근거가 아님: {text}"
    unquoted() "No quotation from the sources." "자료를 인용하지 않았습니다."
    off_format(lacks) "Off format: it gave no {lacks}." "형식에 맞지 않음. 빠진 항목: {lacks}"
    nor() ", no " ", "
    repeats() "This round seems to repeat earlier ones." "이 라운드는 앞의 내용을 되풀이하는 것으로 보입니다."
    score(total, most, parts) "{total} of {most} (computed: {parts})" "{most}점 중 {total}점 (계산값: {parts})"
    quality(round, score) "Quality of round {round}: {score}" "{round}라운드 품질: {score}"
    last_quality(score) "Quality of the last round: {score}" "마지막 라운드 품질: {score}"

    conclusion() "Conclusion" "결론"
    no_conclusion()
        "None yet: `pi-eval debate synthesize` asks for one."
        "아직 없습니다. `pi-eval debate synthesize`로 요청할 수 있습니다."
    who_conceded() "Who conceded what" "누가 무엇을 양보했나"
    confidence_by_round() "Confidence by round" "라운드별 확신도"
    confidence_caption()
        "How sure each speaker said it was of its own view, from 0 to 1, at the end of each round."
        "라운드가 끝날 때 각 토론자가 자기 견해에 대해 스스로 밝힌 확신도(0~1)입니다."
    agreements() "Agreements" "합의한 점"
    disagreements() "Real disagreements" "실질적인 이견"
    concessions() "Concession log" "양보 기록"
    strongest() "Strongest arguments" "가장 강한 논거"
    open_questions() "Open questions" "남은 질문"
    sources() "Sources" "자료"
    qualities() "Quality by round, computed from the record" "라운드별 품질, 기록에서 계산"
    none_stated() "None was stated." "밝힌 바가 없습니다."
    nothing_said() "Nothing has been said." "아직 발언이 없습니다."
    no_sources() "None was given, so no quotation was checked." "자료가 없어 인용을 확인하지 않았습니다."
    in_round(round) "round {round}" "{round}라운드"
    in_conclusion() "in the model-written conclusion" "모델이 쓴 결론에서"
    in_last_report() "in its last report" "최종 보고에서"
    has_invented() " (this turn has an invented quotation)" " (지어낸 인용이 있는 발언)"
    agreeing() ", agreeing" ", 동의"
    disagreeing() ", disagreeing" ", 반대"
    last_word() ", last word, with no agreement stated" ", 마지막 발언, 동의를 밝히지 않음"
    self_rated(confidence) ", confidence {confidence} (self-rated)" ", 확신도 {confidence} (자체 평가)"
    its_best()
        ", its best by checked evidence, concessions won and novelty"
        ", 확인된 근거와 얻어 낸 양보, 새로움으로 본 최고의 발언"
    on_changing() ", on what would change its mind" ", 생각을 바꿀 조건"
    verified_in(source) "Verified in {source}" "{source}에서 확인됨"
    verified_in_search() "Verified in search results" "검색 결과에서 확인됨"
    invented_or_altered() "Invented or altered" "지어냈거나 바꿈"
}

/// Names that styles and records keep in English, and the headings of columns.
const KOREAN_TERMS: &[(&str, &str)] = &[
    ("argue", "주장"),
    ("rebut", "반박"),
    ("reflect", "성찰"),
    ("question", "질문"),
    ("speak", "발언"),
    ("ask", "질문"),
    ("answer", "답변"),
    ("evidence", "근거"),
    ("concession", "양보"),
    ("novelty", "새로움"),
    ("coherence", "일관성"),
    ("rebuttal", "반박"),
    ("calibration", "확신 조절"),
    ("agreement or disagreement", "동의 여부"),
    ("reason to disagree", "반대 이유"),
    ("confidence", "확신도"),
    ("open issue", "남은 쟁점"),
    ("condition for a change of mind", "생각을 바꿀 조건"),
    ("AGREED line", "합의한 점"),
    ("UNRESOLVED line", "미해결"),
    ("GAVE WAY line", "양보한 점"),
    ("round", "라운드"),
    ("total", "합계"),
    ("speaker", "토론자"),
    ("turns", "발언"),
    ("off format", "형식 위반"),
    ("invented quotations", "지어낸 인용"),
    ("own confidence", "스스로 밝힌 확신도"),
    ("not stated", "밝히지 않음"),
];

impl Phrases {
    pub fn of(setup: &Setup) -> Self {
        if setup.language == Some(Language::Korean) { Self::Korean } else { Self::English }
    }

    fn pick<T>(self, english: T, korean: T) -> T {
        match self {
            Self::English => english,
            Self::Korean => korean,
        }
    }

    pub fn tag(self) -> &'static str {
        self.pick("en", "ko")
    }

    /// A name from a user's own style stays as it is.
    pub fn term(self, english: &str) -> &str {
        let korean = KOREAN_TERMS.iter().find(|(name, _)| *name == english);
        self.pick(english, korean.map_or(english, |(_, korean)| korean))
    }

    pub fn why(self, stop: Stop) -> &'static str {
        match stop {
            Stop::Agreement => self.pick("on agreement", "합의에 이름"),
            Stop::Stable => self.pick(
                "because every confidence was stable for two rounds",
                "두 라운드 동안 모두의 확신도가 그대로임",
            ),
            Stop::Circling => self.pick(
                "because it was circling: nothing new came for two rounds",
                "두 라운드 동안 새로운 내용 없이 제자리를 맴돎",
            ),
            Stop::Limit => self.pick("at the round limit", "라운드 한도에 이름"),
            Stop::ByHand => self.pick("by hand", "사용자가 멈춤"),
        }
    }

    pub fn label(self, label: Label) -> &'static str {
        match label {
            Label::Agree => self.pick("Agrees", "동의"),
            Label::Disagree => self.pick("Disagrees", "반대"),
            Label::Confidence => self.pick("Confidence", "확신도"),
            Label::Concede => self.pick("Concedes", "양보"),
            Label::Change => self.pick("Would change its mind", "생각을 바꿀 조건"),
            Label::Open => self.pick("Open", "남은 쟁점"),
            Label::Agreed => self.pick("Agreed", "합의한 점"),
            Label::Unresolved => self.pick("Unresolved", "미해결"),
            Label::GaveWay => self.pick("Gave way", "양보한 점"),
            Label::Stance | Label::Research(_) => "",
        }
    }
}
