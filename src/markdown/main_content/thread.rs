//! Cuts each post of a thread down to who wrote it, when, and what it says.

use std::collections::BTreeMap;
use std::iter::once;

use super::super::element::Element;
use super::super::page::{NodeId, PageTree, ROOT};
use super::hints::PageKind;
use super::measure::Measured;
use super::names::Name;

const AUTHORS: &[&str] = &["author", "creator", "name", "poster", "user", "username"];

pub fn with_bare_posts<'a>(page: &Measured<'a>) -> PageTree<'a> {
    let bodies = if page.kind == PageKind::Thread { bodies(page) } else { Vec::new() };
    let mut kept = vec![true; page.subtree(ROOT).len()];
    for (index, &body) in bodies.iter().enumerate() {
        // A post is the most that holds this body and neither of its neighbours.
        let neighbours = [bodies[..index].last(), bodies.get(index + 1)];
        let is_own =
            |&id: &NodeId| !neighbours.iter().flatten().any(|it| page.subtree(id).contains(it));
        let post = page.ancestors(body).take_while(is_own).last().unwrap_or(body);
        let frame = (post..body).chain(page.subtree(body).end..page.subtree(post).end);

        // Without a known author, any word of the frame may be the name.
        let Some(author) = frame.clone().find(|&id| is_author(page, id)) else { continue };
        let date = frame.clone().find(|&id| is_date(page, id));
        frame.clone().for_each(|id| kept[id] = page.is_prose(id));
        // The first name may be an editor's, so every linked one stays.
        let others = frame.filter(|&id| {
            page.tag(id) == "pre" || page.amount(id).links > 0.0 && is_author(page, id)
        });
        for id in once(author).chain(date).chain(others) {
            kept[page.subtree(id)].fill(true);
        }
    }
    page.only(|id| kept[id])
}

/// What the posts say: several elements of one class, whose own paragraphs are most of the prose.
fn bodies(page: &Measured) -> Vec<NodeId> {
    let class = |id| page.element(id).map(Element::classes)?.next();
    let mut prose_by_class = BTreeMap::<&str, f32>::new();
    for id in page.subtree(ROOT).filter(|&id| page.tag(id) != "p" && page.amount(id).prose > 0.0) {
        if let Some(class) = once(id).chain(page.ancestors(id)).take(3).find_map(class) {
            *prose_by_class.entry(class).or_default() += page.own_prose(id);
        }
    }
    let most = prose_by_class.into_iter().max_by(|a, b| a.1.total_cmp(&b.1));
    let most = most.filter(|&(_, prose)| prose > 0.5 * page.amount(ROOT).prose);
    let bodies = most.map(|(most, _)| page.find(|id, _| class(id) == Some(most)));
    bodies.filter(|bodies| bodies.len() > 1).unwrap_or_default()
}

fn is_author(page: &Measured, id: NodeId) -> bool {
    let mut texts = page.text_within(id).filter(|text| !text.trim().is_empty());
    (2.0..30.0).contains(&page.amount(id).all())
        && Name::of(page, id).has_any(AUTHORS)
        && texts.next().is_some_and(|text| text.contains(char::is_alphabetic))
        && texts.next().is_none()
}

fn is_date(page: &Measured, id: NodeId) -> bool {
    let text = page.text(id).trim_end();
    let is_clock = |it: &[u8]| matches!(it, [b'0'..=b'9', b':', b'0'..=b'9']);
    (1.0..50.0).contains(&page.amount(id).all())
        && (page.tag(id) == "time"
            || text.as_bytes().windows(3).any(is_clock)
            || text.ends_with(" ago")
            || Name::of(page, id).has_any(&["date", "time", "timestamp"]))
        // A list of facts about the author has the day on which they joined.
        && !page.is_inside(id, &["dl"])
}
