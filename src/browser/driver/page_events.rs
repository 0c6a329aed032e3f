//! Chromium's news of tabs and pages, in the machine's terms.

use serde_json::Value;
use url::Url;

use crate::browser::chromium::Message;
use crate::browser::machine::{Dialog, Download, DownloadProgress, Event, FileChooser, PageEvent};
use crate::text::address;

pub fn translate(message: &Message) -> Option<Event> {
    let params: Value = message.read().unwrap_or_default();
    let text = |name: &str| params[name].as_str().map(String::from);
    let (frame, url) = (|| text("frameId"), || url_of(&params["url"]));
    let event = match message.method {
        "Target.detachedFromTarget" => return Some(Event::Detached(text("sessionId")?)),
        "Browser.downloadWillBegin" => {
            let download =
                Download { id: text("guid")?, url: url()?, progress: DownloadProgress::UnderWay };
            return Some(Event::DownloadBegan(frame()?, download));
        }
        "Browser.downloadProgress" if params["state"] != "inProgress" => {
            let end = if params["state"] == "completed" {
                DownloadProgress::Complete
            } else {
                DownloadProgress::Failed
            };
            return Some(Event::DownloadEnded(text("guid")?, end));
        }
        "Page.fileChooserOpened" => PageEvent::FileChooser(FileChooser {
            node: params["backendNodeId"].as_u64()?,
            takes_many: params["mode"] == "selectMultiple",
        }),
        "Page.frameAttached" => PageEvent::FrameAdded(frame()?),
        // The other reason is that it has moved to another process.
        "Page.frameDetached" if params["reason"] == "remove" => PageEvent::FrameRemoved(frame()?),
        "Page.frameRequestedNavigation" if params["disposition"] == "currentTab" => {
            PageEvent::WillNavigate(frame()?)
        }
        "Page.frameScheduledNavigation" if params["delay"] == 0 => {
            PageEvent::WillNavigate(frame()?)
        }
        "Page.windowOpen" if address::is_web(&url()?) => PageEvent::WillOpenPopup,
        "Page.frameStartedLoading" => PageEvent::StartedLoading(frame()?),
        "Page.frameNavigated" => committed(&params["frame"])?,
        "Page.navigatedWithinDocument" => PageEvent::MovedWithinDocument(frame()?, url()?),
        "Page.domContentEventFired" => PageEvent::Parsed,
        "Page.frameStoppedLoading" => PageEvent::StoppedLoading(frame()?),
        "Page.javascriptDialogOpening" => PageEvent::Dialog(Dialog {
            kind: text("type")?,
            message: text("message")?,
            default_answer: text("defaultPrompt"),
        }),
        "Inspector.targetCrashed" => PageEvent::Crashed,
        _ => return None,
    };
    Some(Event::Page(message.session_id.into(), event))
}

fn url_of(value: &Value) -> Option<Url> {
    value.as_str()?.parse().ok()
}

fn committed(frame: &Value) -> Option<PageEvent> {
    let parts = ["url", "urlFragment"].map(|part| frame[part].as_str().unwrap_or_default());
    // An error page stands for the URL that it couldn't reach.
    let url = url_of(&frame["unreachableUrl"]).or(parts.concat().parse().ok());
    Some(PageEvent::Committed(frame["id"].as_str()?.into(), url.or("about:blank".parse().ok())?))
}
