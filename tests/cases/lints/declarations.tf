# What the lines of conditions.txt may refer to.

variable "name" { type = string }
variable "size" { type = number }
variable "on" { type = bool }
variable "names" { type = list(string) }
variable "ports" { type = list(number) }
variable "zones" { type = set(string) }
variable "tags" { type = map(string) }
variable "anything" { type = any }
variable "things" { type = list(any) }
variable "tasks" { type = map(object({ mode = string, ports = list(number) })) }

variable "labels" {
  type    = map(string)
  default = null
}

variable "teams" {
  type = map(object({
    owner  = string
    active = bool
    pager  = optional(string)
    seats  = optional(number)
    tier   = optional(string, "basic")
    hosts  = optional(list(string))
    backup = optional(object({ days = number, vault = optional(string) }))
  }))
}

variable "rules" { type = list(object({ id = string, low = optional(number), high = optional(number) })) }
variable "peers" { type = set(object({ id = string, cidr = optional(string) })) }
variable "db" { type = object({ engine = string, replica = optional(string), public = optional(bool) }) }

variable "cache" {
  type    = object({ engine = string, nodes = optional(number) })
  default = null
}

locals {
  paged     = { for id, team in var.teams : id => team if team.pager != null }
  active    = { for id, team in var.teams : id => team if team.active }
  contacts  = [for id, team in var.teams : { id = id, contact = team.pager }]
  filled    = { for id, team in var.teams : id => merge(team, { pager = coalesce(team.pager, "none") }) }
  listeners = flatten([for id, task in var.tasks : [for port in task.ports : { id = id, port = port }]])
  modes     = [for task in var.tasks : task.mode]
  chosen    = var.on ? [for task in var.tasks : task.mode] : []
  has_db    = var.db.replica != null
  is_large  = var.size > 10
  verdict   = var.on ? var.size > 0 : null
  strong    = "^(?=.*[0-9])"
  plain     = { a = 1 }
}

data "example_image" "base" {}
