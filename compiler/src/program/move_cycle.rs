//! Finds `moved` blocks that have no order in which to be carried out.
//!
//! A move comes before one that starts where it ends. A move inside a block or a module comes before that is moved
//! away, and after it has arrived. So `a.b` to `a.c` beside `a.b[0]` to `a.c[1]` is a cycle. A move in a called
//! module stands for one in each of its instances, so it meets other moves whatever their keys up to that module.

use std::collections::BTreeSet;

use foldhash::HashMap;
use hclvm_vm::diagnostic::{Code, Diagnostic};

use super::graph::CallPath;
use super::{Graph, Linked, cut_cycles};
use crate::address::{Address, Kind};
use crate::config::Move;

/// An address, and whether it stands for a whole block.
type Place = (Address, bool);

/// How two moves meet at a place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Meeting {
    /// The first moves to it, and the second from it.
    Stopover,
    /// The first is inside it, and the second moves from it.
    Departure,
    /// The first moves to it, and the second is inside it.
    Arrival,
}

/// Moves are linked through these, so that the edges are linear in the moves.
#[derive(PartialEq, Eq, Hash)]
struct Junction {
    meeting: Meeting,
    /// It has no keys down to `depth`.
    place: Place,
    /// How many calls lead to the module of the deeper move.
    depth: usize,
    /// Whether the first move is deeper than the second.
    leads_outwards: bool,
}

/// Which of two moves one is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Turn {
    First,
    Second,
}

/// A graph of what comes before what.
#[derive(Default)]
struct Order {
    /// Each node's move, unless it is a junction, and the nodes that come after it.
    nodes: Vec<(Option<Move>, Vec<usize>)>,
    junctions: HashMap<Junction, usize>,
    /// Those of the modules that have moves.
    depths: BTreeSet<usize>,
}

/// The error of one cycle among the moves of a tree, if there is any. A module with no instance counts too.
pub(super) fn find(graph: &Graph, modules: &[Linked]) -> Option<Diagnostic> {
    const MOST_SHOWN: usize = 12;
    let paths = || graph.paths().iter().filter(|path| !modules[path.module].moves.is_empty());
    let depth = |path: &CallPath| path.address.as_ref().map_or(0, |address| 1 + address.calls().count());
    let mut order = Order { depths: paths().map(depth).collect(), ..Order::default() };
    for path in paths() {
        for written in modules[path.module].moves.iter() {
            order.add(written.within(path.address.as_ref()), depth(path));
        }
    }
    order.bypass_returns();
    let mut cycle = Vec::new();
    let edge = |node: usize, nth: usize| order.nodes[node].1.get(nth).copied();
    cut_cycles(order.nodes.len(), edge, |chain| {
        if cycle.is_empty() {
            cycle.extend(chain.iter().filter_map(|&(node, _)| order.nodes[node].0.as_ref()).take(MOST_SHOWN));
        }
    });
    let error =
        Diagnostic::error(Code::CyclicMoves, "Each of these moves must come before the next, so none can be first.");
    let error = error.at(cycle.first()?.span);
    Some(cycle.iter().fold(error, |error, it| error.label(it.span, format!("moves to {}", it.to))))
}

impl Order {
    fn add(&mut self, this: Move, own_depth: usize) {
        use Meeting::{Arrival, Departure, Stopover};
        use Turn::{First, Second};
        let [from, to] = [&this.from, &this.to].map(|side| (side.clone(), this.is_whole()));
        let changes_only_keys = from.0.kind == Kind::Module && !this.is_whole() && from.0.block() == to.0.block();
        let mut meetings = Vec::new();
        for place in containers(&this) {
            meetings.extend([(Arrival, Second, place.clone()), (Departure, First, place)]);
        }
        meetings.extend([(Stopover, Second, from.clone()), (Stopover, First, to.clone())]);
        meetings.extend([(Departure, Second, from), (Arrival, First, to)]);

        let node = self.nodes.len();
        self.nodes.push((Some(this), Vec::new()));
        for depth in Vec::from_iter(self.depths.range(own_depth..).copied()) {
            for &(meeting, turn, (ref address, is_whole)) in &meetings {
                let directions: &[bool] = match turn {
                    First if depth == own_depth => &[false, true],
                    Second if depth == own_depth => &[false],
                    // Keys can change whatever the modules further in have yet to move.
                    _ if meeting == Departure && changes_only_keys => &[],
                    First => &[false],
                    Second => &[true],
                };
                for &leads_outwards in directions {
                    let place = (without_keys(address, depth), is_whole);
                    self.link(node, turn, Junction { meeting, place, depth, leads_outwards });
                }
            }
        }
    }

    /// No move comes before itself, though one such as `module.a` to `module.a.module.b` meets itself. So it goes
    /// straight to the others at that junction. If two do so at one junction, each comes before the other.
    fn bypass_returns(&mut self) {
        let junctions = Vec::from_iter((0..self.nodes.len()).filter(|&node| self.nodes[node].0.is_none()));
        for junction in junctions {
            let followers = self.nodes[junction].1.clone();
            if let Some(&returning) = followers.iter().find(|&&node| self.nodes[node].1.contains(&junction)) {
                let edges = &mut self.nodes[returning].1;
                edges.retain(|&next| next != junction);
                edges.extend(followers.iter().filter(|&&next| next != returning));
            }
        }
    }

    fn link(&mut self, node: usize, turn: Turn, junction: Junction) {
        let junction = *self.junctions.entry(junction).or_insert_with(|| {
            self.nodes.push((None, Vec::new()));
            self.nodes.len() - 1
        });
        match turn {
            Turn::First => self.nodes[node].1.push(junction),
            Turn::Second => self.nodes[junction].1.push(node),
        }
    }
}

/// An address with no keys in its first `depth` steps.
fn without_keys(address: &Address, depth: usize) -> Address {
    if address.calls().count() < depth {
        return address.block();
    }
    Address { module: address.module.as_ref().map(|call| without_keys(call, depth).into()), ..address.clone() }
}

/// The blocks and module instances that either side of a move lies inside.
fn containers(inner: &Move) -> impl Iterator<Item = Place> {
    [&inner.from, &inner.to].into_iter().flat_map(|side| {
        let block = (!inner.is_whole()).then(|| (side.without_key(), true));
        block.into_iter().chain(side.calls().flat_map(|call| [(call.clone(), false), (call.without_key(), true)]))
    })
}
