use super::circling::circles;
use super::novelty::{NoveltyIndex, Spoken};
use super::quotes::{QuoteIndex, QuoteQuery, quotations};
use super::reading::{Reading, Stance, Stated, content};

fn spoken(round: &[impl AsRef<str>]) -> Vec<Spoken> {
    let turn = |(seat, text)| Spoken { seat, text, ..Spoken::default() };
    round.iter().map(|text| content(text.as_ref())).enumerate().map(turn).collect()
}

/// The round in which a debate between two is found to circle.
fn stop(topic: &str, turns: &[impl AsRef<str>]) -> Option<usize> {
    let (mut said, mut echoes) = (NoveltyIndex::about(topic), Vec::new());
    (1..).zip(turns.chunks(2)).find_map(|(number, round)| {
        let turns = spoken(round);
        echoes.push(said.echoes(number, &turns));
        said.add(&turns);
        circles(echoes.iter().rev().map(Vec::as_slice)).then_some(number)
    })
}

/// Of the debates that circle, and of those that do not: how many are stopped, and how many there are.
/// A stop in a round that brought something new is no catch.
fn stopped(cases: &str) -> [(usize, usize); 2] {
    let mut counts = [(0, 0); 2];
    for debate in cases.trim().split("\n\n").skip(1) {
        let (topic, turns) = debate.split_once('\n').unwrap();
        let (marks, turns): (Vec<_>, Vec<_>) = turns.lines().map(|line| line.split_at(2)).unzip();
        let is_old = Vec::from_iter(marks.chunks(2).map(|round| round == ["~ "; 2]));
        let is_circling = is_old.windows(2).any(|pair| pair == [true; 2]);
        let (stops, all) = &mut counts[usize::from(!is_circling)];
        *stops += usize::from(stop(topic, &turns).is_some_and(|it| is_old[it - 1] || !is_circling));
        *all += 1;
    }
    counts
}

#[test]
fn circling_is_told_from_progress_in_the_debates_that_it_was_tuned_on() {
    let sets = [
        include_str!("../../tests/cases/tuning/short.txt"),
        include_str!("../../tests/cases/tuning/english.txt"),
        include_str!("../../tests/cases/tuning/korean.txt"),
        include_str!("../../tests/cases/tuning/long.txt"),
    ];
    assert_eq!(
        sets.map(stopped),
        [[(76, 77), (4, 54)], [(76, 110), (2, 110)], [(66, 96), (6, 96)], [(7, 16), (0, 32)]]
    );
}

#[test]
fn the_manual_has_the_figures_for_unseen_debates() {
    let sets = [
        include_str!("../../tests/cases/unseen/english.txt"),
        include_str!("../../tests/cases/unseen/korean.txt"),
    ];
    assert_eq!(sets.map(stopped), [[(12, 30), (3, 30)], [(21, 30), (3, 30)]]);
}

#[test]
fn a_habit_of_speech_is_no_echo_and_one_stuck_speaker_is_no_circle() {
    let subjects = [
        "camera privacy and number plates",
        "shop rents inside the cordon",
        "faster buses for nurses",
        "asthma among toddlers",
        "electric vans with exemptions",
        "churches on Sunday mornings",
    ];
    let stuck = "Poor commuters pay most.";
    for frame in ["My next objection concerns", "Still, I maintain that we overlook"] {
        let moving = subjects.map(|subject| format!("{frame} {subject}, frankly."));
        assert_eq!(stop("tolls", &moving), None, "{frame}");
        let turns = Vec::from_iter(moving.iter().flat_map(|turn| [turn, stuck]));
        assert_eq!(stop("tolls", &turns), None, "{frame}");
    }
    let [a, b, c, d, e, f] = subjects;
    assert_eq!(stop("tolls", &[a, b, a, b, c, d, c, d, e, f]), None);
    assert_eq!(stop("tolls", &[a, b, a, b, a, b]), Some(3));
}

#[test]
fn a_long_debate_in_one_small_vocabulary_circles_only_once_it_repeats() {
    let mut state = 1_u64;
    // One word in three is among the ten commonest of a thousand.
    let mut word = |at: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let rank = 1000_f64.powf((state >> 40) as f64 / f64::from(1 << 24)) as u32;
        format!("w{rank}{}", if at % 10 == 9 { ". " } else { " " })
    };
    let mut turns = Vec::from_iter((0..200).map(|_| String::from_iter((0..60).map(&mut word))));
    turns.extend_from_within(196..);
    assert_eq!(stop("", &turns), Some(102));
}

#[test]
fn a_repeat_is_found_hundreds_of_rounds_back() {
    let mut said = NoveltyIndex::about("tolls");
    said.add(&spoken(&["Congestion fees hit poor commuters hardest, since they have no train."]));
    for round in 0..600 {
        said.add(&spoken(&[format!(
            "Poor commuters pay fees of w{round} x{round} y{round} z{round}."
        )]));
    }
    assert_eq!(
        said.novelty("Lacking a train, the poorer commuter is hit by congestion pricing."),
        0.0
    );
    assert_eq!(said.novelty("Cameras record each number plate, and so threaten privacy."), 1.0);
}

fn stated(reply: &str) -> Stated {
    Reading::of(reply).stated()
}

#[test]
fn a_confidence_is_read_as_models_write_it() {
    for line in [
        "CONFIDENCE: 0.7",
        "**Confidence:** 70%",
        "**Confidence**: **0.70**.",
        "- confidence = 0,7",
        "### Confidence\n\n.7",
        "Confidence: 7/10 (it was 4/10)",
        "Confidence (0 to 1): about 0.7",
        "CONFIDENCE: High (0.7)",
        "Confidence: 0.5 → 0.7",
        "So it stands. CONFIDENCE: 70",
        "확신도: 70%",
        "It says \"traffic fell.\" Confidence: 0.7",
        "So it stands. (Confidence: 0.7)",
        "So it stands. My confidence is 70%. Buses gain.",
        "I am 70% confident of that.",
        "CONFIDENCE： 0.7입니다",
        "```\nCONFIDENCE: 0.7\n```",
        "CONFIDENCE: 0.2\r\nOn reflection, more.\r\nCONFIDENCE: 0.7\r\n",
    ] {
        assert_eq!(stated(&format!("Tolls work.\n{line}")).confidence, Some(0.7), "{line}");
    }
    for line in [
        "CONFIDENCE: <0 to 1>",
        "CONFIDENCE: 0 to 1",
        "CONFIDENCE: high",
        "CONFIDENCE: 7",
        "CONFIDENCE: 170%",
        "CONFIDENCE: -0.7",
        "CONFIDENCE: 1/0",
        "> CONFIDENCE: 0.7",
        "Your \"CONFIDENCE: 0.7\" is too high.",
        "The other wrote:\nCONFIDENCE: 0.7",
        "I am 70.",
        "You said \"So it stands. My confidence is 70%. Buses gain.\"",
        "Confidence in banks fell by 70%.",
    ] {
        assert_eq!(stated(&format!("Tolls work.\n{line}")).confidence, None, "{line}");
    }
}

#[test]
fn only_plain_agreement_is_agreement() {
    for reply in [
        "Fine.\nAGREE",
        "Fine.\n**Agree.**",
        "That settles it. AGREE",
        "AGREE: the toll should not rise",
        "Verdict: agree",
        "Buses gain. I agree.",
        "I agree. Buses gain.",
        "Buses gain. I agree with you. Confidence: 0.9",
        "좋은 지적입니다. 동의합니다.",
        "Fine.\nAgreed.",
        "AGREE\nCONFIDENCE: 0.9",
        "CONFIDENCE: 0.9 AGREE",
        "You said \"I don't agree\", and then came round.\nAGREE",
        "좋은 지적입니다.\n동의합니다.",
    ] {
        assert_eq!(stated(reply).stance, Some(Stance::Agree), "{reply}");
    }
    for reply in [
        "I don't agree",
        "I do not agree.\nAGREE",
        "I cannot agree with that.",
        "I agree that tolls work, but they are unfair.",
        "AGREE: no",
        "AGREE: I don't",
        "AGREE: partly",
        "AGREE, but only on buses",
        "Agree?",
        "I agree. But nurses pay.",
        "I agree. Who pays, though?",
        "Buses gain, you say. I agree. The rest is wrong.",
        "The other wrote:\nI agree with you.",
        "You said \"Buses gain. I agree.\"",
        "I disagree with the rate. I agree.",
        "Agree: buses gain.\nThe rest is wrong.",
        "NOT AGREE",
        "Your last line was:\nAGREE",
        "I saw this\nAGREE\nand it is hasty.",
        "> AGREE\nThat was hasty.",
        "You ended with \"Fine. AGREE\" too early.",
        "The other wrote:\n\n```\nCONFIDENCE: 0.9\nAGREE\n```\nThat was hasty.",
        "\"Tolls work.\nAGREE\" is what you said.",
        "AGREE\nDISAGREE: the cost",
        "AGREE or DISAGREE: <your reason>",
        "동의하지 않습니다.",
        "동의할 수 없습니다.\nAGREE",
    ] {
        assert_ne!(stated(reply).stance, Some(Stance::Agree), "{reply}");
    }
    assert_eq!(stated("**DISAGREE** - too dear").reason.as_deref(), Some("too dear"));
}

#[test]
fn statements_are_read_in_running_prose() {
    for reply in [
        "I concede that nurses pay. I disagree because buses gain. A trial would change my mind. \
         The open issue is the rate.",
        "Hm. Concession: nurses pay. Disagree: buses gain. What would change my mind: A trial. \
         Open issue: the rate.",
    ] {
        let Stated { concedes, reason, would_change, open, stance, .. } = stated(reply);
        let read = [concedes, reason, would_change, open].map(Option::unwrap_or_default);
        for (read, words) in read.iter().zip(["nurses pay", "buses gain", "A trial", "the rate"]) {
            assert!(read.contains(words) && read.len() < 32, "{read:?} in {reply}");
        }
        assert_eq!(stance, Some(Stance::Disagree));
    }
    let empty = stated("I concede nothing at all. Nothing would change my mind.");
    assert_eq!(empty, Stated::default());
}

#[test]
fn an_empty_concession_is_none() {
    for value in [
        "",
        "none",
        "Nothing.",
        "N/A",
        "<the strongest opposing point>",
        "없음",
        "I concede nothing",
    ] {
        assert_eq!(stated(&format!("CONCEDE: {value}")).concedes, None, "{value}");
    }
    for value in ["no train runs at night", "Nothing in my plan helps nurses", "비용이 큽니다"]
    {
        assert_eq!(stated(&format!("**Concession:** {value}")).concedes.as_deref(), Some(value));
    }
}

const SOURCE: &str = "It is illegal to park here. The city’s traffic fell by 3.5% in the\r\nfirst year, and produc-\ntivity rose. \
    The toll is not fair to nurses. A well-\nknown caf\u{e9} closed [1] soon after.\n\
    혼잡 통행료는 첫해에 교통량을 크게 줄였다. 拥堵费在第一年\n大幅减少了交通量。";

fn verdicts(turn: &str) -> Vec<bool> {
    let source = QuoteIndex::of(SOURCE);
    quotations(turn).iter().map(|quote| source.holds(&QuoteQuery::new(quote))).collect()
}

#[test]
fn a_true_quotation_is_found_however_it_is_set() {
    for turn in [
        "It says \"the city's traffic fell by 3.5% in the first year.\"",
        "It says “Traffic  fell by **3.5%**”, and I don't doubt it's so.",
        "It says 'the city's traffic fell' and that's that.",
        "> traffic fell by 3.5%\n> in the first year\n> — the report\n\nSo there.",
        "> \"and productivity rose\" (page 2)",
        "> and productivity rose (page 2)",
        "\"[T]he city's traffic ... in the first year […] productivity rose\"",
        "«A well-known cafe\u{301} closed [1] soon»",
        "보고서는 「혼잡통행료는 첫해에 교통량을 크게」 줄였다고 합니다.",
        "보고서는 \"첫해에 교통량을 크게 줄였다\"고 합니다.",
        "\"\u{110e}\u{1165}\u{11ba}해에 교통량을 크게\"",
        "报告说『在第一年大幅减少了……交通量』。",
    ] {
        assert_eq!(verdicts(turn), [true], "{turn}");
    }
}

#[test]
fn an_invented_or_altered_quotation_is_not() {
    for turn in [
        "\"traffic rose by 3.5%\"",
        "\"traffic fell by 35%\"",
        "\"traffic fell by 3\"",
        "\"traffic fell by -3.5%\"",
        "\"legal to park here\"",
        "\"traffic fell by [90%] in the first year\"",
        "\"and productivity rose (only among managers)\"",
        "\"교통량을 증가시켰다\"",
        "\"The toll is fair to nurses\"",
        "\"The toll is ... fair to nurses\"",
        "\"productivity [never] rose. The toll\"",
        "\"productivity rose ... traffic fell\"",
        "> traffic fell by 3.5% (and then it doubled again)\n> in the first year",
        "「첫해에 교통량을 크게 늘렸다」",
        "“拥堵费大幅增加了交通量”",
    ] {
        assert_eq!(verdicts(turn), [false], "{turn}");
    }
    assert!(
        verdicts(
            "The so-called \"fair toll\" of the '90s isn't the drivers' idea, on a 12\" sign."
        )
        .is_empty()
    );
}
