//! As much of a task and a reply as a page has room for.

use pi_eval_core::Reply;
use pi_eval_grader::GRADERS;
use pi_eval_report::{Posed, Said, steps};
use pi_eval_suite::Task;
use serde_json::Value;

use super::reading;

/// What is kept of a long prompt or reply, and of a long step or setting.
const TEXT_BYTES: usize = 16_000;
const STEP_BYTES: usize = 4_000;

pub(crate) fn conversation(task: &Task) -> String {
    if task.system.is_none() && task.messages.len() == 1 {
        return task.prompt().to_owned();
    }
    let system = task.system.iter().map(|system| format!("system: {system}"));
    let turns =
        task.messages.iter().map(|turn| format!("{}: {}", turn.role.as_str(), turn.content));
    Vec::from_iter(system.chain(turns)).join("\n\n")
}

/// Pictures are kept while they fit in `room`, which they use up.
pub(super) fn posed(task: &Task, is_graded: bool, room: &mut usize) -> Posed {
    let (prompt, spec) = (conversation(task), task.grader.spec());
    let grader = GRADERS.iter().find(|known| is_graded && spec.grader() == Some(known.name));
    let settings = serde_json::json!(spec);
    let setting = |field: &&str| {
        let text = match &settings[*field] {
            Value::Null => return None,
            _ if *field == "expected" => return None,
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        Some((field.to_string(), shortened(&text, STEP_BYTES)))
    };
    let images = task.images.iter().map(|picture| {
        let image = (*room > 0).then(|| picture.read().ok())??;
        let fits = image.bytes().len() <= *room;
        *room = room.saturating_sub(image.bytes().len());
        fits.then_some(image)
    });
    Posed {
        is_cut: prompt.len() > TEXT_BYTES,
        prompt: shortened(&prompt, TEXT_BYTES),
        images: images.collect(),
        grader: grader.map(|known| (known.name, known.doc)),
        settings: grader.iter().flat_map(|known| known.fields).filter_map(setting).collect(),
    }
}

/// A transcript keeps the steps at each end that fit in `room`.
pub(super) fn said(task: &Task, is_graded: bool, reply: &Reply, room: usize) -> Said {
    let mut steps = steps(reply);
    let mut is_cut =
        reply.text.len() > TEXT_BYTES || steps.iter().any(|(_, text)| text.len() > STEP_BYTES);
    steps.iter_mut().for_each(|(_, text)| *text = shortened(text, STEP_BYTES));
    let fitting = |steps: &mut dyn Iterator<Item = &(String, String)>| {
        let left = steps.scan(room / 2, |left, (label, text)| {
            left.checked_sub(label.len() + text.len()).map(|it| *left = it)
        });
        left.count()
    };
    let middle = fitting(&mut steps.iter())..steps.len() - fitting(&mut steps.iter().rev());
    if middle.len() > 1 {
        let note = format!("{} steps are left out: `pi-eval show` has them", middle.len());
        steps.splice(middle, [(note, String::new())]);
        is_cut = true;
    }

    let text = shortened(&reply.text, TEXT_BYTES);
    let answer_at =
        is_graded.then(|| reading::answer_at(&task.grader, reply)).flatten().and_then(|at| {
            let [head, tail] = kept(&reply.text, TEXT_BYTES);
            let moved = |at: usize| at + text.len() - reply.text.len();
            if at.end <= head {
                Some(at)
            } else {
                (at.start >= tail).then(|| moved(at.start)..moved(at.end))
            }
        });
    Said { text, answer_at, steps, is_cut }
}

/// Where the start that is kept ends, and where the end begins. The answer tends to come last.
fn kept(text: &str, most: usize) -> [usize; 2] {
    match text.len() <= most {
        true => [text.len(); 2],
        false => [most / 4, text.len() - most / 4 * 3].map(|at| text.floor_char_boundary(at)),
    }
}

fn shortened(text: &str, most: usize) -> String {
    let [head, tail] = kept(text, most);
    match text[head..tail].chars().count() {
        0 => text.to_owned(),
        left_out => {
            format!("{}\n\n[{left_out} characters left out]\n\n{}", &text[..head], &text[tail..])
        }
    }
}
