//! The organization's accounts.

use deploywatch_core::kinds::Apis;
use serde_json::json;

use super::Simulator;
use super::protocol::{Call, Refusal, Served, listing};

pub async fn serve(simulator: &Simulator, call: &Call) -> Served {
    let view = simulator.view(&call.place);
    match call.action.as_str() {
        "ListAccounts" => listing(
            "Accounts",
            view.organization().accounts(call.token()).await?,
            |account| json!({"Id": account.id, "Name": account.name, "Arn": format!("arn:aws:organizations::999900001111:account/o-a1b2c3d4e5/{}", account.id), "State": "ACTIVE"}),
        ),
        "DescribeOrganization" => {
            let management = view.organization().management_account().await?;
            Ok(json!({"Organization": {"Id": "o-a1b2c3d4e5", "MasterAccountId": management}}))
        }
        "ListDelegatedAdministrators" => {
            let administrators = view.organization().stack_set_administrators(call.token()).await?;
            listing("DelegatedAdministrators", administrators, |id| json!({"Id": id}))
        }
        "ListRoots" => Ok(json!({"Roots": [{"Id": "r-ab12"}]})),
        _ => Err(Refusal::unknown(call)),
    }
}
