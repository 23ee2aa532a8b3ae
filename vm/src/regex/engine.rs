//! The automata that search: a lazy DFA finds where a match ends, and only then does a slower engine place it.

use regex_automata::nfa::thompson::backtrack::{self, BoundedBacktracker};
use regex_automata::nfa::thompson::pikevm::{self, PikeVM};
use regex_automata::nfa::thompson::{self, NFA};
use regex_automata::util::pool::Pool;
use regex_automata::util::primitives::NonMaxUsize;
use regex_automata::{Input, hybrid};

use super::alphabet::Alphabet;
use super::parse::Parsed;

/// A bound on the stack that compiling one level of a pattern takes, even without optimisation.
const STACK_PER_LEVEL: usize = 16 * 1024;

#[derive(Debug)]
pub(super) struct Engine {
    pub alphabet: Alphabet,
    dfa: hybrid::dfa::DFA,
    backtracker: BoundedBacktracker,
    /// For matches too long for the backtracker.
    pike: PikeVM,
    scratch: Pool<Scratch>,
}

/// One thread's working memory, each part made when it is first needed.
#[derive(Debug, Default)]
struct Scratch {
    dfa: Option<hybrid::dfa::Cache>,
    backtracker: Option<backtrack::Cache>,
    pike: Option<pikevm::Cache>,
}

impl Engine {
    pub fn new(parsed: &Parsed, alphabet: Alphabet) -> Box<Self> {
        const SUPPORTED: &str = "the parser bounds a pattern's size and makes only ASCII word boundaries";
        let config = NFA::config().utf8(!alphabet.is_ascii());
        let compile = || thompson::Compiler::new().configure(config).build_from_hir(&parsed.hir).expect(SUPPORTED);
        let nfa = if parsed.height < 16 { compile() } else { stacker::grow(parsed.height * STACK_PER_LEVEL, compile) };
        let config = hybrid::dfa::Config::new().skip_cache_capacity_check(true);
        Box::new(Self {
            alphabet,
            dfa: hybrid::dfa::Builder::new().configure(config).build_from_nfa(nfa.clone()).expect(SUPPORTED),
            backtracker: BoundedBacktracker::new_from_nfa(nfa.clone()).expect(SUPPORTED),
            pike: PikeVM::new_from_nfa(nfa).expect(SUPPORTED),
            scratch: Pool::new(Scratch::default),
        })
    }

    #[inline]
    pub fn is_match(&self, text: &[u8]) -> bool {
        // Stopping early at a `\B` inside a character would skip a true match that began before it.
        let input = Input::new(text).earliest(self.alphabet.is_ascii());
        self.match_end(&mut self.scratch.get(), &input).is_some()
    }

    /// Fills `slots` with the start and end of each group of the first match from `start` on, if there is one.
    pub fn find(&self, text: &[u8], start: usize, slots: &mut [Option<NonMaxUsize>]) -> bool {
        let scratch = &mut *self.scratch.get();
        let mut input = Input::new(text).range(start..);
        let Some(end) = self.match_end(scratch, &input) else { return false };
        input.set_end(end);
        // The automaton knows nothing of a last group that is repeated zero times.
        let known = self.pike.get_nfa().group_info().slot_len();
        let slots = &mut slots[..known];
        let cache = scratch.backtracker.get_or_insert_with(|| self.backtracker.create_cache());
        let found = self.backtracker.try_search_slots(cache, &input, slots).unwrap_or_else(|_too_long| {
            self.pike.search_slots(scratch.pike.get_or_insert_with(|| self.pike.create_cache()), &input, slots)
        });
        found.is_some()
    }

    #[inline]
    fn match_end(&self, scratch: &mut Scratch, input: &Input) -> Option<usize> {
        let cache = scratch.dfa.get_or_insert_with(|| self.dfa.create_cache());
        let found = self.dfa.try_search_fwd(cache, input).expect("the DFA has no reason to give up");
        found.map(|end| end.offset())
    }
}
