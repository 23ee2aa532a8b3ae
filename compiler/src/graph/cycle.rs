//! Finds cycles, reports each as its chain of references, and cuts them so that the rest can run.

use hclvm_vm::diagnostic::Diagnostic;

use super::{Graph, NodeId};
use crate::config::{Item, Module};

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Waiting,
    /// On the search's stack, at this depth.
    Open(usize),
    Done,
}

/// A node on the search's stack, and how many of its edges have been followed.
type Step = (NodeId, usize);

/// Takes all edges from each node that closes a cycle.
pub(super) fn cut(graph: &mut Graph, modules: &[Module], errors: &mut Vec<Diagnostic>) {
    const MOST_REPORTED: usize = 10;
    let mut visits = vec![Visit::Waiting; graph.nodes.len()];
    let mut stack: Vec<Step> = Vec::new();
    for start in graph.ids() {
        if visits[start.index()] == Visit::Waiting {
            visits[start.index()] = Visit::Open(0);
            stack.push((start, 0));
        }
        while let Some((node, followed)) = stack.last_mut() {
            let (node, next) = (*node, graph.edges(*node).get(*followed).map(|edge| edge.to));
            *followed += 1;
            match next.map(|next| (next, visits[next.index()])) {
                Some((next, Visit::Waiting)) => {
                    visits[next.index()] = Visit::Open(stack.len());
                    stack.push((next, 0));
                }
                Some((_, Visit::Open(depth))) => {
                    let error = describe(graph, modules, &stack[depth..]);
                    errors.extend((graph.cycles.len() < MOST_REPORTED).then(|| error.clone()));
                    graph.cycles.push((node, error));
                    graph.nodes[node.index()].edges = 0..0;
                }
                Some((_, Visit::Done)) => {}
                None => {
                    visits[node.index()] = Visit::Done;
                    stack.pop();
                }
            }
        }
    }
    graph.cycles.sort_by_key(|(node, _)| *node);
}

fn describe(graph: &Graph, modules: &[Module], chain: &[Step]) -> Diagnostic {
    const MOST_SHOWN: usize = 12;
    let place = |id| {
        let node = graph.node(id);
        (&modules[graph.path(node.path).module.0], graph.path(node.path), node.item)
    };
    let address = |id| {
        let (module, path, item) = place(id);
        module.address(&path.prefix, item)
    };
    let shown = &chain[..chain.len().min(MOST_SHOWN)];
    let mut names: Vec<String> = shown.iter().map(|&(id, _)| address(id)).collect();
    if chain.len() > shown.len() {
        names.push(format!("({} more)", chain.len() - shown.len()));
    }
    let detail = format!("Each of these needs the next, so none can be first: {} -> {}.", names.join(" -> "), names[0]);
    let mut error = Diagnostic::error("Cycle", detail);
    for &(id, followed) in shown {
        let edge = graph.edges(id)[followed - 1];
        if let Some(span) = edge.span {
            error = error.label(span, format!("{} needs {}", address(id), address(edge.to)));
        }
    }
    let (module, _, item) = place(chain[0].0);
    let span = error.labels.first().map_or(module.span(item), |label| label.span);
    let hint = shown.iter().find_map(|&(id, _)| match place(id) {
        (_, _, Item::Close(_)) => Some("A reference to a whole module waits for all of it. Name one output instead."),
        (module, _, item @ Item::Variable(_)) if !module.rules(item).is_empty() => {
            Some("A reference to a variable waits for its validations. A precondition can check several at once.")
        }
        _ => None,
    });
    error.at(span).hint(hint.map(str::to_owned))
}
