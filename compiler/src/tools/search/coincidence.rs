//! Errors that come of how a made-up word is spelt: `replace("main-bucket", var.prefix, "")` is spoilt by the prefix `"a"`.

use hclvm_vm::value::Value;

use super::explorer::{Explorer, Goal};
use super::shrink::renamed;
use super::space::Input;
use super::text::{RARE_WORD, WORDS};
use super::trial::Raise;

impl<G: Goal> Explorer<'_, G> {
    /// The errors of an input that are gone once one of its plain words is another, with no new error in their place.
    pub(super) fn coincidences(&mut self, input: &Input) -> Vec<Raise> {
        let (space, rare) = (&self.survey.space, Value::from(RARE_WORD));
        let (raised, mut gone) = (self.trial.evaluate(input).raised, Vec::new());
        for word in self.made_up_words(input) {
            let respell = |(variable, value)| space.fit(variable, &renamed(value, &word, &rare));
            let Some(respelt) = input.iter().enumerate().map(respell).collect::<Option<Input>>() else { continue };
            let standing = self.trial.evaluate(&respelt);
            let is_refused = !standing.is_admitted || standing.failed.iter().any(|it| it.blocks);
            if !is_refused && standing.raised.iter().all(|raise| raised.contains(raise)) {
                gone.extend(raised.iter().filter(|raise| !standing.raised.contains(raise)));
            }
        }
        gone
    }

    /// The plain words that an input has, and only in places where nobody wrote them. One that another made-up text
    /// is built from is left out, since the two may clash however it is spelt: `"a"` and `"a-a"` do.
    fn made_up_words(&self, input: &Input) -> Vec<Value> {
        let (space, clues) = (&self.survey.space, &self.survey.clues);
        let (mut made_up, mut kept) = (Vec::new(), Vec::new());
        for (value, &root) in input.iter().zip(&space.roots) {
            space.visit(root, value, &mut |part, value| {
                let Some(text) = value.as_str() else { return };
                match (WORDS.contains(&text), space.is_made_up(part, value) && !clues.names(part, value)) {
                    (true, true) => made_up.push(value.clone()),
                    (true, false) => kept.push(value.clone()),
                    (false, true) => {
                        kept.extend(WORDS.into_iter().filter(|&word| text.contains(word)).map(Value::from))
                    }
                    (false, false) => {}
                }
            });
        }
        WORDS.into_iter().map(Value::from).filter(|word| made_up.contains(word) && !kept.contains(word)).collect()
    }
}
