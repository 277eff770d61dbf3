//! Organization Config rules.

use deploywatch_core::Kind;
use deploywatch_core::kinds::{Apis, Sighting};
use serde_json::{Value, json};

use super::Simulator;
use super::protocol::{Call, Refusal, Served, epoch, listing};

pub async fn serve(simulator: &Simulator, call: &Call) -> Served {
    let view = simulator.view(&call.place);
    let (api, input) = (view.org_rule(), &call.input);
    let names = [&input["OrganizationConfigRuleNames"][0], &input["OrganizationConfigRuleName"]];
    let name = names.into_iter().find_map(Value::as_str);
    let absent = || Refusal::new("NoSuchOrganizationConfigRuleException", "no such rule");
    match (call.action.as_str(), name) {
        ("DescribeOrganizationConfigRules", _) => {
            let puts =
                Some(api.puts(name, call.token()).await?).filter(|page| name.is_none() || !page.items.is_empty());
            listing("OrganizationConfigRules", puts.ok_or_else(absent)?, |put| {
                json!({"OrganizationConfigRuleName": put.name, "OrganizationConfigRuleArn": put.arn,
                    "LastUpdateTime": epoch(put.at), "ExcludedAccounts": put.excluded})
            })
        }
        ("DescribeOrganizationConfigRuleStatuses", _) => {
            let names = match name {
                Some(name) => vec![name.to_owned()],
                None => api.summaries(None).await?.items.into_iter().map(|Sighting { name, .. }| name).collect(),
            };
            let mut statuses = Vec::new();
            for name in names {
                let summary = api.summary(&name).await?.ok_or_else(absent)?;
                statuses.push(json!({"OrganizationConfigRuleName": name, "OrganizationRuleStatus": summary.status,
                    "ErrorCode": summary.code, "ErrorMessage": summary.message, "LastUpdateTime": epoch(summary.updated)}));
            }
            Ok(json!({"OrganizationConfigRuleStatuses": statuses}))
        }
        ("GetOrganizationConfigRuleDetailedStatus", Some(name)) => {
            let rows = api.rows(name, input["Filters"]["AccountId"].as_str(), call.token()).await?;
            listing("OrganizationConfigRuleDetailedStatus", rows, |row| {
                json!({"AccountId": row.account, "ConfigRuleName": format!("OrgConfigRule-{name}-k1"),
                    "MemberAccountRuleStatus": row.status, "ErrorCode": row.code, "ErrorMessage": row.message,
                    "LastUpdateTime": epoch(row.updated)})
            })
        }
        ("PutOrganizationConfigRule", Some(name)) => {
            simulator.begin(simulator.scripted(call, Kind::OrgRule, name, name));
            Ok(json!({"OrganizationConfigRuleArn": api.puts(Some(name), None).await?.items[0].arn}))
        }
        _ => Err(Refusal::unknown(call)),
    }
}
