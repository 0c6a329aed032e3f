//! Calling the functions of our script, and reading what a script returns.

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::refs::World;
use super::run::{Pending, Run};
use crate::browser::chromium::{Call, Reply, cdp};
use crate::page::present;
use crate::text::excerpt;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluated {
    result: Remote,
    exception_details: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Remote {
    #[serde(default, deserialize_with = "present")]
    pub value: Option<Value>,
    pub unserializable_value: Option<String>,
    pub object_id: Option<String>,
}

impl Evaluated {
    pub fn threw(&self, class: &str) -> bool {
        self.exception_details.as_ref().is_some_and(|it| it["exception"]["className"] == class)
    }

    pub fn returned_object(&self) -> Option<&str> {
        self.result.object_id.as_deref().filter(|_| self.exception_details.is_none())
    }

    /// The result, or what was thrown as an error.
    pub fn returned(self) -> Result<Remote> {
        let Some(details) = self.exception_details else { return Ok(self.result) };
        let thrown = &details["exception"];
        let words = thrown["description"]
            .as_str()
            .or(thrown["value"].as_str())
            .or(details["text"].as_str());
        bail!("{}", excerpt(words.unwrap_or_default().lines().next().unwrap_or_default()))
    }
}

/// The arguments travel as data, never as code.
pub fn script_call(
    world: &World,
    function: &'static str,
    argument: &Value,
    by_value: bool,
) -> Call {
    cdp!(Runtime::CallFunctionOn {
        "functionDeclaration": format!("function (given) {{ return this.{function}(...[given].flat()) }}"),
        "objectId": world.object,
        "arguments": [argument],
        "returnByValue": by_value,
        "awaitPromise": true,
        // As the input would be that it stands in for.
        "userGesture": function == "startFilling",
    })
}

impl Run<'_> {
    /// Calls one of the script's functions.
    pub fn invoke<T: DeserializeOwned>(
        &self,
        world: &World,
        function: &'static str,
        arguments: Value,
    ) -> Result<T> {
        self.finish_script(&self.start_script(world, function, arguments))
    }

    /// The first half of [`Self::invoke`]. It doesn't wait.
    pub fn start_script(
        &self,
        world: &World,
        function: &'static str,
        arguments: Value,
    ) -> Pending<Reply> {
        self.send(&world.session, script_call(world, function, &json!({"value": arguments}), true))
    }

    pub fn finish_script<T: DeserializeOwned>(&self, started: &Pending<Reply>) -> Result<T> {
        let returned = self.reply(started)?.read::<Evaluated>()?.returned()?;
        Ok(serde_json::from_value(returned.value.unwrap_or_default())?)
    }

    /// As [`Self::invoke`], for a function that returns a node. Gives the node's object id.
    pub fn invoke_for_node(
        &self,
        world: &World,
        function: &'static str,
        arguments: Value,
    ) -> Result<String> {
        let returned = self.call_script(world, function, &json!({"value": arguments}), false)?;
        returned.object_id.context("the node has gone")
    }

    /// As [`Self::invoke`], with one node for an argument.
    pub fn invoke_with_node(
        &self,
        world: &World,
        function: &'static str,
        node: &str,
    ) -> Result<()> {
        self.call_script(world, function, &json!({"objectId": node}), true).map(drop)
    }

    fn call_script(
        &self,
        world: &World,
        function: &'static str,
        argument: &Value,
        by_value: bool,
    ) -> Result<Remote> {
        self.call::<Evaluated>(&world.session, script_call(world, function, argument, by_value))?
            .returned()
    }
}
