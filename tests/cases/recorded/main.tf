# Terraform 1.15.5 wrote plan.json (`show -json` of the first plan), applied.tfstate and state.json (`show -json`).

variable "token" {
  type      = string
  sensitive = true
}

resource "terraform_data" "one" {
  input = { name = "web", token = var.token, ports = [80, 443] }
}

resource "terraform_data" "many" {
  count = 2
  input = "n${count.index}"
}

data "terraform_remote_state" "net" {
  backend = "local"
  config  = { path = "net.tfstate" }
}

module "child" {
  source   = "./child"
  for_each = toset(["a"])
}

output "checked" {
  value = true
  precondition {
    condition     = length(terraform_data.one.id) == 36 && data.terraform_remote_state.net.outputs.zones[1] == "b"
    error_message = "The state was not read."
  }
}
