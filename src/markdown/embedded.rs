//! What a reader sees of images, form controls and other elements whose children aren't their text.

use super::document::collapsed;
use super::element::Element;
use super::page::{NodeId, PageTree};

pub enum Shown<'a> {
    Nothing,
    Text(String),
    Formula(String),
    Tick(bool),
    /// `sources` are the addresses to try, the best first.
    Image {
        text: String,
        sources: Vec<&'a str>,
    },
    Link {
        text: &'a str,
        address: &'a str,
    },
}

/// None for an ordinary element.
pub fn shown<'a>(page: &PageTree<'a>, id: NodeId, element: &'a Element) -> Option<Shown<'a>> {
    let text = |text: Option<&str>| text.map_or(Shown::Nothing, |text| Shown::Text(text.into()));
    Some(match element.tag() {
        "img" => image(element),
        "input" => match element.get("type").unwrap_or_default().to_ascii_lowercase().as_str() {
            "checkbox" | "radio" => Shown::Tick(element.has("checked")),
            "hidden" | "password" | "file" => Shown::Nothing,
            "image" => text(element.get("alt")),
            _ => text(
                element.get("value").filter(|it| !it.is_empty()).or(element.get("placeholder")),
            ),
        },
        "select" => Shown::Text(chosen_options(page, id, element)),
        "progress" | "meter" if page.children(id).next().is_none() => text(element.get("value")),
        "math" => Shown::Formula(element.get("alttext")?.into()),
        "svg" if element.get("role") == Some("img") && element.has("aria-label") => {
            text(label(element))
        }
        "iframe" | "frame" | "video" | "audio" | "embed" => {
            let address = page.elements_within(id).find_map(|element| element.get("src"));
            match address.filter(|address| !address.is_empty() && !address.starts_with("about:")) {
                Some(address) if !is_speck(element) => {
                    Shown::Link { text: label(element).unwrap_or(element.tag()), address }
                }
                _ => Shown::Nothing,
            }
        }
        _ => return None,
    })
}

/// The name that an element has for someone who can't see its icon.
pub fn label(element: &Element) -> Option<&str> {
    let mut labels = ["aria-label", "title"].into_iter().filter_map(|name| element.get(name));
    labels.find(|label| !label.trim().is_empty())
}

fn image(image: &Element) -> Shown<'_> {
    let text = collapsed(image.get("alt").or(label(image)).unwrap_or_default());
    // An empty `alt` is how a page says that an image is decoration.
    if text.is_empty() && (image.has("alt") || is_speck(image)) {
        return Shown::Nothing;
    }
    // Until a lazy image is in view, its `src` is a placeholder.
    let sources = ["data-src", "data-lazy-src", "src"].into_iter().filter_map(|it| image.get(it));
    let first_of_set = image.get("srcset").and_then(|set| set.split_ascii_whitespace().next());
    let sources = sources.chain(first_of_set.map(|address| address.trim_end_matches(',')));
    Shown::Image { text, sources: sources.filter(|address| !address.trim().is_empty()).collect() }
}

/// Too small to see: a spacer or a tracker.
fn is_speck(element: &Element) -> bool {
    ["width", "height"].iter().any(|side| element.number(side).is_some_and(|pixels| pixels <= 1))
}

/// A closed list shows only its choice.
fn chosen_options(page: &PageTree, id: NodeId, select: &Element) -> String {
    let options = || page.subtree(id).filter(|&id| page.tag(id) == "option");
    let is_open = select.has("multiple") || select.number("size").is_some_and(|rows| rows > 1);
    let is_selected = |&id: &NodeId| page.element(id).is_some_and(|it| it.has("selected"));
    let mut chosen: Vec<_> = options().filter(is_selected).collect();
    if chosen.is_empty() {
        chosen.extend(options().take(if is_open { usize::MAX } else { 1 }));
    }
    // An option that holds another would repeat its text.
    chosen.dedup_by(|inner, outer| page.subtree(*outer).contains(inner));
    let texts: Vec<String> = chosen.into_iter().map(|id| page.text_within(id).collect()).collect();
    texts.iter().map(|text| text.trim()).collect::<Vec<_>>().join(", ")
}
