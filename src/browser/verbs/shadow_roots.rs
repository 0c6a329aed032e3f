//! Closed shadow roots, which only the debugger can see.

use anyhow::Result;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::refs::World;
use super::run::Run;
use crate::browser::chromium::cdp;

impl Run<'_> {
    /// Hands the script those of its document.
    pub fn open_closed_roots(&self, world: &World) -> Result<()> {
        let (session, document) =
            (&world.session, self.invoke_for_node(world, "document", json!([]))?);
        // Serialising is far cheaper than listing the nodes, and most pages have no such root.
        let serialise = cdp!(DOM::GetOuterHTML {"objectId": document, "includeShadowDOM": true});
        if !self
            .call::<Box<RawValue>>(session, serialise)?
            .get()
            .contains(r#"shadowrootmode=\"closed\""#)
        {
            return Ok(());
        }
        self.send(session, cdp!(DOM::Enable));
        let listing =
            self.send(session, cdp!(DOM::GetFlattenedDocument {"depth": -1, "pierce": true}));
        self.send(session, cdp!(DOM::Disable));
        let listing: Value = self.reply(&listing)?.read()?;
        let roots =
            listing["nodes"].as_array().into_iter().flatten().map(|node| &node["shadowRoots"][0]);
        for root in roots.filter(|root| root["shadowRootType"] == "closed") {
            let resolve = cdp!(DOM::ResolveNode {
                "backendNodeId": root["backendNodeId"], "executionContextId": world.context,
            });
            // A root in another origin's frame doesn't resolve here, and is that frame's business.
            let resolved: Value = self.try_call(session, resolve)?.unwrap_or_default();
            if let Some(root) = resolved["object"]["objectId"].as_str() {
                self.invoke_with_node(world, "adoptRoot", root)?;
            }
        }
        Ok(())
    }
}
